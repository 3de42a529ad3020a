op: Sigmoid
doc: Computes 1 / (1 + exp(-x)), within 3 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Log-odds.
outputs:
  y:
    type: T[*dims]
    doc: Probabilities.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 2.0, -1000.0]}
    expect: {y: [0.5, 0.8807971, 0.0]}
  - given: {x: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
