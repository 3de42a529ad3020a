op: Erf
doc: Computes the error function, within 2 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Real numbers.
outputs:
  y:
    type: T[*dims]
    doc: Values from -1 to 1.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 0.5, -.inf]}
    expect: {y: [0.0, 0.5204999, -1.0]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
