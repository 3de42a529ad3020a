op: Elu
doc: Gives exp(x) - 1 for each negative x, within 2 ulp, and keeps the rest.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  features:
    type: T[*dims]
    doc: Floats.
outputs:
  activations:
    type: T[*dims]
    doc: Values from -1 up.
traits: {elementwise: true}
body:
  activations: SelectV2(features < 0, Expm1(features), features)
examples:
  - given: {features: [-1.0, 3.0]}
    expect: {activations: [-0.63212056, 3.0]}
  - given: {features: "int32([1])"}
    fails: dtype_not_allowed
