op: Bernoulli
doc: Draws true with probability `p`, however small that is.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  p:
    type: T[...]
    doc: From 0 to 1.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, with which the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y: bool[*sample_shape(size, p)]
raises:
  bad_parameter: "{where} is {found}, but it must be from 0 to 1"
traits: {independent_axes: all, broadcast: [p]}
examples:
  - given: {p: [0, 0.5, 0.5, 1], seed: [1, 2]}
    expect: {y: [false, true, false, true]}
  - given: {p: 1.5, seed: [1, 2]}
    fails: bad_parameter
