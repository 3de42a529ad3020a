op: Erfc
doc: Computes 1 - Erf(x), even far into the tail, within 10 ulp, and the same on every machine.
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
    doc: Values from 0 to 2.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 5.0, -.inf]}
    expect: {y: [1.0, 1.5374598e-12, 2.0]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
