op: Binomial
doc: Draws the number of successes in `n` trials.
types:
  N: [int32, int64]
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  n:
    type: N[...]
    doc: 0 or more.
  p:
    type: T[...]
    doc: Each trial's chance of success, from 0 to 1.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, with which the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y: int64[*sample_shape(size, n, p)]
raises:
  bad_parameter: "{where} is {found}, but n must be 0 or more, and p from 0 to 1"
traits: {independent_axes: all, broadcast: [n, p], batches_seeds: true}
examples:
  - given: {n: [0, 10, 1000], p: 0.3, seed: [1, 2]}
    expect: {y: [0, 5, 326]}
  - given: {n: -1, p: 0.5, seed: [1, 2]}
    fails: bad_parameter
