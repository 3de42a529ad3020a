op: Reciprocal
doc: Computes 1 / x, correctly rounded.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Floats.
outputs:
  y:
    type: T[*dims]
    doc: Their reciprocals.
traits: {elementwise: true}
body:
  y: 1 / x
examples:
  - given: {x: [4.0, -0.0]}
    expect: {y: [0.25, -.inf]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
