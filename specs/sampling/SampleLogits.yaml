op: SampleLogits
doc: |
  Draws one class from each row of logits, after temperature, top-k, top-p and min-p, in that order.

  The result is StatelessMultinomial's on `logits / temperature` with the classes that were cut at -inf. The likeliest
  class is always kept. Each setting is a scalar, or has a value for each row.
types:
  T: [float32, float64, float16, bfloat16]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  logits:
    type: T[batch, classes]
    doc: Log-probabilities, up to a constant in each row; -inf rules a class out. 16-bit ones widen to float32.
  seed:
    type: Seed[2] | Seed[batch, 2]
    doc: With a seed for each row, a row's draws are those that it would get alone, wherever it is in the batch.
  temperature:
    type: float64 | float64[batch]
    optional: true
    doc: Divides the logits, in their dtype. 0, or one so small that the quotient overflows, takes the first maximum.
  top_k:
    type: Size | Size[batch]
    optional: true
    doc: Keeps exactly this many of the highest logits, the lower index on a tie. 1 is greedy, and 0 keeps all.
  top_p:
    type: float64 | float64[batch]
    optional: true
    doc: Keeps a class while those above it hold less than this share of the mass that top-k left. 1 keeps all.
  min_p:
    type: float64 | float64[batch]
    optional: true
    doc: Keeps the classes that are at least this many times as probable as the likeliest. 0 keeps all.
attrs:
  output_dtype:
    type: dtype
    default: int64
    choices: [int32, int64]
    doc: The dtype of the classes drawn.
outputs:
  y:
    type: output_dtype[batch, 1]
    doc: The class drawn from each row.
require:
  has_classes:
    check: classes > 0
    message: logits has no classes to draw from
  dtype_holds_classes:
    check: holds(output_dtype, classes - 1)
    message: "{output_dtype} cannot number {classes} classes exactly; set output_dtype to int64"
raises:
  invalid_logit: row {row} of logits holds NaN or +inf, but a logit must be finite, or -inf to rule its class out
  nothing_to_draw: every class in row {row} of logits has probability 0; leave at least one unmasked
  bad_temperature: "{where} is {found} for row {row}, but it must be 0 or more"
  bad_top_k: "{where} is {found} for row {row}, but it must not be negative; 0 keeps every class"
  bad_top_p: "{where} is {found} for row {row}, but it must be from 0 to 1; 1 keeps every class"
  bad_min_p: "{where} is {found} for row {row}, but it must be from 0 to 1; 0 keeps every class"
traits: {independent_axes: 1, sliced: [logits, seed]}
examples:
  - given: {logits: [[3., 2., 1., 0.], [3., 2., 1., 0.]], seed: [1, 2]}
    expect: {y: [[1], [3]]}
  - given: {logits: [[3., 2., 1., 0.], [3., 2., 1., 0.]], seed: [1, 2], top_k: [1, 3], top_p: 0.8}
    expect: {y: [[0], [1]]}
  - given: {logits: [[1., 5., 5., 2.]], seed: [1, 2], temperature: 0}
    expect: {y: [[1]]}
  - given: {logits: [[1., 6., 6., 2.]], seed: [1, 2], top_k: 1}
    expect: {y: [[1]]}
  - given: {logits: [[0., 1.], [0., 1.]], seed: [1, 2], top_p: [0.9, 1.5]}
    fails: bad_top_p
