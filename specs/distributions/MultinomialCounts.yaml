op: MultinomialCounts
doc: Draws how many of `n` trials fall in each category, as NumPy's `multinomial` does.
types:
  N: [int32, int64]
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  n:
    type: N[...]
    doc: 0 or more.
  pvals:
    type: T[*batch, categories]
    doc: The categories' probabilities. If they do not sum to 1, the last is taken to be what the others leave.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result without its last axis, with which the leading axes of the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y: int64[*sample_shape(size, n, batch), categories]
require:
  has_categories:
    check: categories > 0
    message: pvals has no categories
raises:
  bad_parameter: "{where} is {found}, but n must be 0 or more, and each of pvals from 0 to 1"
  sum_above_one: "{where} is {found}, but its sum must not be above 1"
examples:
  - given: {n: 100, pvals: [0.2, 0, 0.8], size: 2, seed: [1, 2]}
    expect: {y: [[20, 0, 80], [17, 0, 83]]}
  - given: {n: 1, pvals: [0.7, 0.7, 0], seed: [1, 2]}
    fails: sum_above_one
  - given: {n: 1, pvals: [-0.5, 1], seed: [1, 2]}
    fails: bad_parameter
