op: Exponential
doc: Draws from the exponential distribution.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  scale:
    type: T[...]
    default: 1.
    doc: The mean, which is the inverse of the rate. 0 or more.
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
  dims: sample_shape(size, scale)
outputs:
  y: dtype[*dims]
body:
  standard: StandardDraw(dims, seed, family="exponential", dtype=dtype)
  y: standard if is_constant(scale, 1) else standard * CheckRange(dtype(scale), name="scale", interval="[0, inf)")
examples:
  - given: {scale: [1, 100], seed: [1, 2]}
    expect: {y: [0.90467852, 245.04964]}
  - given: {scale: -1, seed: [1, 2]}
    fails: bad_parameter
