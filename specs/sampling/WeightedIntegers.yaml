op: WeightedIntegers
doc: Draws positions in a vector of probabilities. Choice is written with it.
types:
  P: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  p:
    type: P[classes]
    doc: They must add up to 1, within the square root of their dtype's epsilon.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, which is a scalar by default.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  replace:
    type: bool
    default: true
    doc: With true the draws are StatelessMultinomial's, and with false SampleWithoutReplacement's.
outputs:
  y: int64[*sample_shape(size)]
require:
  enough_items:
    check: replace or classes >= prod(sample_shape(size))
    message: p has {classes} items, but without replacement each draw needs its own
raises:
  bad_parameter: "{where} is {found}, but a probability must not be negative or NaN"
  sum_not_one: the probabilities in p must add up to 1; divide them by their sum
  too_few_classes: without replacement only {detail} can be drawn, as the other items have probability 0
  invalid_weight: p changed while it was read
  nothing_to_draw: p changed while it was read
examples:
  - given: {p: [0.8, 0.2, 0.], size: 3, seed: [1, 2]}
    expect: {y: [0, 1, 0]}
  - given: {p: [1.5, -0.5], seed: [1, 2]}
    fails: bad_parameter
