op: LeakyRelu
doc: Multiplies each x that is not positive by `alpha`, and keeps the rest.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  features:
    type: T[*dims]
    doc: Floats.
attrs:
  alpha:
    type: float
    default: 0.2
    doc: The slope below zero.
let: {Wide: float64 if T == float64 else float32}
outputs:
  activations:
    type: T[*dims]
    doc: The features, with the negative ones scaled.
traits: {elementwise: true}
body:
  activations: SelectV2(features > 0, features, T(Wide(features) * alpha))
examples:
  - given: {features: [-1.0, 3.0]}
    expect: {activations: [-0.2, 3.0]}
  - given: {features: [-1.0, 3.0], alpha: 2.0}
    expect: {activations: [-2.0, 3.0]}
  - given: {features: "int32([1])"}
    fails: dtype_not_allowed
