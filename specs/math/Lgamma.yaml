op: Lgamma
doc: >-
  Computes log(abs(gamma(x))), within 10 ulp, and the same on every machine. For a negative `x`, the error may instead
  be up to 2e-14.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Real numbers. Zero and the negative integers give inf.
outputs:
  y:
    type: T[*dims]
    doc: The logarithms.
traits: {elementwise: true}
examples:
  - given: {x: [1.0, 5.0, -0.5]}
    expect: {y: [0.0, 3.1780539, 1.2655121]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
