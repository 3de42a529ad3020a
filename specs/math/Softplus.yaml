op: Softplus
doc: Computes log(1 + exp(x)) without overflow, within 2 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  features:
    type: T[*dims]
    doc: Floats.
outputs:
  y:
    type: T[*dims]
    doc: A smooth form of max(features, 0).
traits: {elementwise: true}
examples:
  - given: {features: [0.0, -20.0, 1000.0]}
    expect: {y: [0.6931472, 2.0611537e-9, 1000.0]}
  - given: {features: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
