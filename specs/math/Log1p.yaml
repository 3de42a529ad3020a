op: Log1p
doc: Computes log(1 + x), even for a tiny `x`, within 2 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Numbers from -1 up. Others give NaN.
outputs:
  y:
    type: T[*dims]
    doc: The logarithms.
traits: {elementwise: true}
examples:
  - given: {x: [1.0e-20, 1.0, -1.0]}
    expect: {y: [1.0e-20, 0.6931472, -.inf]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
