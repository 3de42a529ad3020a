op: Weibull
doc: Draws from the Weibull distribution with scale 1.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  a:
    type: T[...]
    doc: The shape, 0 or more. 0 gives 0.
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
  dims: sample_shape(size, a)
outputs:
  y: dtype[*dims]
body:
  power: CheckRange(dtype(a), name="a", interval="[0, inf)")
  # A Gumbel draw is minus the logarithm of an exponential one.
  y: SelectV2(power > 0, Exp(StandardDraw(dims, seed, family="gumbel", dtype=dtype) / -power), 0)
examples:
  - given: {a: [0, 0.5, 5], seed: [1, 2]}
    expect: {y: [0.0, 6.0049334, 0.56783319]}
  - given: {a: -1, seed: [1, 2]}
    fails: bad_parameter
