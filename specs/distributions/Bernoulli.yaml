op: Bernoulli
doc: Draws true with probability `p`, which is honoured to within 2e-16 in either dtype.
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
let:
  dims: sample_shape(size, p)
outputs:
  y: bool[*dims]
body:
  standard: StandardDraw(dims, seed, family="uniform", dtype=float64)
  y: standard < float64(CheckRange(p, name="p", interval="[0, 1]"))
examples:
  - given: {p: [0, 0.5, 0.5, 1], seed: [1, 2]}
    expect: {y: [false, true, false, true]}
  - given: {p: 1.5, seed: [1, 2]}
    fails: bad_parameter
