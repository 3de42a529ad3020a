op: Poisson
doc: Draws from the Poisson distribution.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  lam:
    type: T[...]
    default: 1.
    doc: The mean, from 0 to 9.2e18.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, with which the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y: int64[*sample_shape(size, lam)]
raises:
  bad_parameter: "{where} is {found}, but the rate must be from 0 to 9.2e18"
traits: {independent_axes: all, broadcast: [lam], batches_seeds: true}
examples:
  - given: {lam: [0, 3, 1000], seed: [1, 2]}
    expect: {y: [0, 6, 1055]}
  - given: {lam: -1, seed: [1, 2]}
    fails: bad_parameter
