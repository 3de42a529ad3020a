op: Lognormal
doc: Draws a variable whose logarithm is normal.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  mean:
    type: T[...]
    default: 0.
    doc: The logarithm's mean.
  sigma:
    type: T[...]
    default: 1.
    doc: The logarithm's standard deviation. 0 or more.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, with which the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  dtype:
    type: dtype
    default: T
    choices: [float32, float64]
    doc: The dtype of the result.
let:
  dims: sample_shape(size, mean, sigma)
outputs:
  y: dtype[*dims]
body:
  standard: StandardDraw(dims, seed, family="normal", dtype=dtype)
  scaled: CheckRange(dtype(sigma), name="sigma", interval="[0, inf)") * standard
  y: Exp(CheckRange(dtype(mean), name="mean") + scaled)
examples:
  - given: {mean: [0, 5], sigma: 0.5, seed: [1, 2]}
    expect: {y: [0.48233187, 101.18427]}
  - given: {sigma: -1, seed: [1, 2]}
    fails: bad_parameter
