op: SampleWithoutReplacement
doc: |
  Draws distinct classes from each row of logits, in the order drawn: each is drawn from those that are left.

  Every class takes one float64 uniform `u` from the stream, in order, and the draws are the classes with the highest
  `logit - log(-log(u))`. So the draws for a smaller `num_samples` are the first of those for a larger one.
types:
  T: [float32, float64, float16, bfloat16]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  logits:
    type: T[batch, classes]
    doc: Log-probabilities, up to a constant in each row. A class at -inf is never drawn.
  num_samples:
    type: Size
    doc: The number of draws from each row.
  seed:
    type: Seed[2] | Seed[batch, 2]
    doc: With a seed for each row, a row's draws are those that it would get alone, wherever it is in the batch.
attrs:
  output_dtype:
    type: dtype
    default: int64
    choices: [int32, int64]
    doc: The dtype of the classes drawn.
  normalized:
    type: bool
    default: false
    doc: Reads `logits` as probabilities, or as any weights that are not negative. They need not sum to 1.
outputs:
  y:
    type: output_dtype[batch, num_samples]
    doc: The classes drawn.
require:
  has_classes:
    check: classes > 0
    message: logits has no classes to draw from
  num_samples_not_negative:
    check: num_samples >= 0
    message: num_samples is {num_samples}, but it must not be negative
  enough_classes:
    check: num_samples <= classes
    message: num_samples is {num_samples}, but only {classes} distinct classes can be drawn
  dtype_holds_classes:
    check: holds(output_dtype, classes - 1)
    message: "{output_dtype} cannot number {classes} classes exactly; set output_dtype to int64"
raises:
  invalid_logit: row {row} of logits holds NaN or +inf, but a logit must be finite, or -inf to rule its class out
  invalid_weight: row {row} of logits holds a weight that is negative or not finite; for logits, set normalized=false
  nothing_to_draw: every class in row {row} of logits has probability 0; leave at least one unmasked
  too_few_classes: >-
    num_samples is {num_samples}, but only {detail} can be drawn from row {row} of logits, as its other classes have
    probability 0
traits: {independent_axes: 1, sliced: [logits, seed]}
examples:
  - given: {logits: [[0., 100., -.inf, 200.]], num_samples: 3, seed: [1, 2]}
    expect: {y: [[3, 1, 0]]}
  - given: {logits: [[0., 7., 0., 1., 0.]], num_samples: 4, seed: [1, 2], normalized: true}
    fails: too_few_classes
