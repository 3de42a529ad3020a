op: Uniform
doc: Draws uniformly from `[low, high)`. A draw never rounds up to `high`, unless that equals `low`.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  low:
    type: T[...]
    default: 0.
    doc: Finite.
  high:
    type: T[...]
    default: 1.
    doc: At least `low`.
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
  dims: sample_shape(size, low, high)
outputs:
  y: dtype[*dims]
body:
  standard: StandardDraw(dims, seed, family="uniform", dtype=dtype)
  start: CheckRange(dtype(low), name="low")
  end: CheckRange(dtype(high), name="high")
  drawn: start + standard * CheckRange(end - start, name="(high - low)", interval="[0, inf)")
  y: standard if is_constant(low, 0) and is_constant(high, 1) else SelectV2(drawn < end, drawn, start)
examples:
  - given: {low: [0, 100], high: 200, size: [2, 2], seed: [1, 2]}
    expect: {y: [[51.501595, 140.46719], [184.37354, 108.62508]]}
  - given: {size: 3, dtype: float64, seed: [1, 2]}
    expect: {y: [0.40467196, 0.086250757, 0.9426745]}
  - given: {low: 2, high: 1, seed: [1, 2]}
    fails: bad_parameter
