op: Exp
doc: Computes e ** x, within 1 ulp, and the same on every machine.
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
    doc: The powers.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 1.0, -.inf]}
    expect: {y: [1.0, 2.7182817, 0.0]}
  - given: {x: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
