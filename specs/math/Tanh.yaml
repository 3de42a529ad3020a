op: Tanh
doc: Takes the hyperbolic tangent, within 3 ulp, and the same on every machine.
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
    doc: Values from -1 to 1.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 0.5, -1000.0]}
    expect: {y: [0.0, 0.46211717, -1.0]}
  - given: {x: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
