op: Hypergeometric
doc: Draws the number of good items in a sample that is taken without replacement.
types:
  N: [int32, int64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  ngood:
    type: N[...]
    doc: The good items, 0 or more.
  nbad:
    type: N[...]
    doc: The other items, 0 or more.
  nsample:
    type: N[...]
    doc: The size of the sample, from 0 to `ngood + nbad`.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, with which the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y: int64[*sample_shape(size, ngood, nbad, nsample)]
raises:
  bad_parameter: "{where} is {found}, but counts must be 0 or more, with nsample <= ngood + nbad < 2**63"
traits: {independent_axes: all, broadcast: [ngood, nbad, nsample], batches_seeds: true}
examples:
  - given: {ngood: 300, nbad: 700, nsample: [0, 10, 500, 1000], seed: [1, 2]}
    expect: {y: [0, 5, 163, 300]}
  - given: {ngood: 1, nbad: 2, nsample: 4, seed: [1, 2]}
    fails: bad_parameter
