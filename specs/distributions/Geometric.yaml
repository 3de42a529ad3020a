op: Geometric
doc: Draws the number of trials up to and including the first success. It stops at the end of int64.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  p:
    type: T[...]
    doc: Each trial's chance of success, above 0 and at most 1.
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
  y: int64[*dims]
body:
  scale: -1 / Log1p(-float64(CheckRange(p, name="p", interval="(0, 1]")))
  failures: scale * StandardDraw(dims, seed, family="exponential", dtype=float64)
  y: int64(Minimum(failures, 9223372036854774784.)) + 1
examples:
  - given: {p: [1, 0.5, 0.001], seed: [1, 2]}
    expect: {y: [1, 4, 60]}
  - given: {p: 0, seed: [1, 2]}
    fails: bad_parameter
