op: LogSoftmax
doc: >-
  Turns logits into log-probabilities along the last axis. A row with NaN, +inf or no finite logit gives NaN
  throughout. The error in y is below (3 + 2 * abs(y)) * 2**-23, or 2**-48 for float64. 16-bit floats are worked in
  float32 and rounded once.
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
    expect: {y: [[-2.407606, -1.4076059, -0.40760595], [-0.6931472, -inf, -0.6931472]]}
