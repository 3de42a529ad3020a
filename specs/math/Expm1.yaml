op: Expm1
doc: Computes exp(x) - 1, even for a tiny `x`, within 2 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: The exponents.
outputs:
  y:
    type: T[*dims]
    doc: The powers, less 1.
traits: {elementwise: true}
examples:
  - given: {x: [1.0e-20, 1.0, -.inf]}
    expect: {y: [1.0e-20, 1.7182818, -1.0]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
