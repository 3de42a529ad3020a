op: RandomMultinomial
doc: |
  Draws classes with replacement, with ND4J's signature. By default each column of logits is a distribution.
  The draws are those of Multinomial with `seed2` at 0, so each call continues the stream and `reset()` rewinds it.
stateful: true
types:
  T: [float32, float64, float16, bfloat16]
  Size: [int32, int64]
inputs:
  logits:
    type: T[height, width]
    doc: Log-probabilities, up to a constant in each distribution. A class at -inf is never drawn.
  num_samples:
    type: Size
    doc: The number of draws from each distribution.
attrs:
  seed:
    type: int
    default: 0
    doc: With 0, the stream starts from fresh entropy.
  batch_axis:
    type: int
    default: 1
    choices: [0, 1, -2, -1]
    doc: With 1, `[classes, batch]` gives `[samples, batch]`. With 0, `[batch, classes]` gives `[batch, samples]`.
  dtype:
    type: dtype
    default: T
    choices: [float16, bfloat16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64]
    doc: The dtype of the classes drawn, by default that of the logits.
outputs:
  y:
    type: dtype[num_samples if batch_axis % 2 == 1 else height, width if batch_axis % 2 == 1 else num_samples]
    doc: The classes drawn.
require:
  has_classes:
    check: (height if batch_axis % 2 == 1 else width) > 0
    message: logits has no classes to draw from
  num_samples_not_negative:
    check: num_samples >= 0
    message: num_samples is {num_samples}, but it must not be negative
  dtype_holds_classes:
    check: holds(dtype, (height if batch_axis % 2 == 1 else width) - 1)
    message: "{dtype} cannot number every class exactly; set dtype to int64"
raises:
  invalid_logit: >-
    row {row} of the batch (axis {batch_axis} of logits) holds NaN or +inf, but a logit must be finite or -inf
  nothing_to_draw: >-
    every logit in row {row} of the batch (axis {batch_axis} of logits) is -inf; leave at least one unmasked
examples:
  - given: {logits: [[0., -.inf], [-.inf, -.inf], [-.inf, 0.]], num_samples: 3, seed: 7}
    expect: {y: [[0., 2.], [0., 2.], [0., 2.]]}
  - given: {logits: [[0., -.inf, -.inf], [-.inf, -.inf, 0.]], num_samples: 3, seed: 7, batch_axis: 0, dtype: int32}
    expect: {y: [[0, 0, 0], [2, 2, 2]]}
  - given: {logits: [[0., -.inf], [0., -.inf]], num_samples: 1, seed: 7}
    fails: nothing_to_draw
