op: NegativeBinomial
doc: Draws the number of failures before `n` successes.
types:
  N: [float32, float64, int32, int64]
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  n:
    type: N[...]
    doc: Above 0. It need not be whole.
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
  dims: sample_shape(size, n, p)
outputs:
  y: int64[*dims]
body:
  chance: float64(CheckRange(p, name="p", interval="(0, 1]"))
  gamma: StandardGamma(CheckRange(float64(n), name="n", interval="(0, inf)"), dims, FoldIn(seed, int64(0)))
  y: Poisson(gamma * ((1 - chance) / chance), seed=FoldIn(seed, int64(1)))
examples:
  - given: {n: [1, 2.5, 1000], p: 0.3, seed: [1, 2]}
    expect: {y: [0, 4, 2276]}
  - given: {n: 1, p: 0, seed: [1, 2]}
    fails: bad_parameter
