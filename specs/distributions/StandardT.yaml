op: StandardT
doc: Draws from Student's t distribution.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  df:
    type: T[...]
    doc: The degrees of freedom, above 0.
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
  dims: sample_shape(size, df)
outputs:
  y: dtype[*dims]
body:
  half: Maximum(float64(CheckRange(df, name="df", interval="(0, inf)")) / 2, 5e-324)
  normal: StandardDraw(dims, FoldIn(seed, int64(0)), family="normal", dtype=float64)
  # By its logarithm, as the gamma draw of a small df underflows long before the result overflows.
  log_gamma: LogGamma(half, dims, FoldIn(seed, int64(1)))
  y: dtype(normal * Sqrt(half) * Exp(-0.5 * log_gamma))
examples:
  - given: {df: [1, 30], seed: [1, 2]}
    expect: {y: [-0.0038577677, 0.14747065]}
  - given: {df: 0, seed: [1, 2]}
    fails: bad_parameter
