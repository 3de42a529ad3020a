op: Relu
doc: Puts zero in place of each negative number. NaN propagates.
types:
  T: RealNumberType
inputs:
  features:
    type: T[*dims]
    doc: Real numbers.
outputs:
  activations:
    type: T[*dims]
    doc: Their positive parts.
traits: {elementwise: true}
body:
  activations: Maximum(features, 0)
examples:
  - given: {features: [-2.0, 3.0]}
    expect: {activations: [0.0, 3.0]}
  - given: {features: "bool([true])"}
    fails: dtype_not_allowed
