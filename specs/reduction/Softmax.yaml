op: Softmax
doc: >-
  Turns logits into probabilities along the last axis. A logit of -inf gives 0. A row with NaN, +inf or no finite
  logit gives NaN throughout. For a logit that lies d below its row's maximum, the relative error is below
  (5 + d / 2) * 2**-23, or 2**-48 for float64. 16-bit floats are worked in float32 and rounded once.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast integers to a float first
inputs:
  logits: T[*batch, classes]
outputs:
  y: T[*batch, classes]
traits: {independent_axes: ndim(logits) - 1, sliced: [logits]}
examples:
  - given: {logits: [[0.0, 1.0, 2.0], [500.0, -inf, 500.0]]}
    expect: {y: [[0.09003057, 0.24472848, 0.66524094], [0.5, 0.0, 0.5]]}
