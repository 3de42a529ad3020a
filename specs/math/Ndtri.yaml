op: Ndtri
doc: Inverts the standard normal's cdf, within 5 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Probabilities. Other numbers give NaN.
outputs:
  y:
    type: T[*dims]
    doc: The quantiles.
traits: {elementwise: true}
examples:
  - given: {x: [0.5, 0.75, 0.0]}
    expect: {y: [0.0, 0.67448975, -.inf]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
