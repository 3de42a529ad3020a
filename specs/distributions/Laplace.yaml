op: Laplace
doc: Draws from the Laplace distribution, whose density falls as `exp(-abs(x - loc) / scale)`.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  loc:
    type: T[...]
    default: 0.
    doc: The mean.
  scale:
    type: T[...]
    default: 1.
    doc: 0 or more.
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
  dims: sample_shape(size, loc, scale)
outputs:
  y: dtype[*dims]
body:
  standard: StandardDraw(dims, seed, family="laplace", dtype=dtype)
  scaled: standard if is_constant(scale, 1) else standard * CheckRange(dtype(scale), name="scale", interval="[0, inf)")
  y: scaled if is_constant(loc, 0) and is_constant(scale, 1) else scaled + CheckRange(dtype(loc), name="loc")
examples:
  - given: {loc: [0, 100], scale: 2, size: [2, 2], seed: [1, 2]}
    expect: {y: [[1.809357, 104.90099], [-0.11806846, 96.022202]]}
  - given: {size: 3, dtype: float64, seed: [1, 2]}
    expect: {y: [0.90467851, 2.4504964, -0.059034227]}
  - given: {scale: [1, -1], seed: [1, 2]}
    fails: bad_parameter
