op: Pareto
doc: Draws from the Pareto distribution that starts at 0 (Lomax's). Add 1 for the one that starts at 1.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  a:
    type: T[...]
    doc: The shape, above 0.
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
  standard: StandardDraw(dims, seed, family="exponential", dtype=dtype)
  y: Expm1(standard / CheckRange(dtype(a), name="a", interval="(0, inf)"))
examples:
  - given: {a: [0.5, 5], seed: [1, 2]}
    expect: {y: [5.1065197, 0.6324783]}
  - given: {a: 0, seed: [1, 2]}
    fails: bad_parameter
