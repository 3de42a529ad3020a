op: Chisquare
doc: Draws from the chi-squared distribution.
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
  y: Gamma(CheckRange(df, name="df", interval="(0, inf)") / 2, 2, dims, seed, dtype=dtype)
examples:
  - given: {df: [1, 30], seed: [1, 2]}
    expect: {y: [4.7633152, 23.53013]}
  - given: {df: 0, seed: [1, 2]}
    fails: bad_parameter
