op: Categorical
doc: Draws one class for each vector of logits along the last axis.
types:
  T: [float32, float64, float16, bfloat16]
  Seed: [int32, int64]
inputs:
  logits:
    type: T[*batch, classes]
    doc: Log-probabilities, up to a constant in each vector. A class at -inf is never drawn.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y:
    type: int64[*batch]
    doc: What StatelessMultinomial draws from the same vectors.
require:
  has_classes:
    check: classes > 0
    message: logits has no classes to draw from
raises:
  invalid_logit: "{where} holds NaN or +inf, but a logit must be finite, or -inf to rule its class out"
  nothing_to_draw: every class in {where} has probability 0; leave at least one unmasked
traits: {independent_axes: len(batch), sliced: [logits]}
examples:
  - given: {logits: [[0., 1., 2., 3.], [0., -.inf, -.inf, -.inf]], seed: [1, 2]}
    expect: {y: [3, 0]}
  - given: {logits: [0., .nan], seed: [1, 2]}
    fails: invalid_logit
