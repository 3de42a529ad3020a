op: Gamma
doc: Draws from the gamma distribution, whose mean is `shape * scale`. For a tiny shape, see LogGamma.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  shape:
    type: T[...]
    doc: 0 or more.
  scale:
    type: T[...]
    default: 1.
    doc: 0 or more. It is the inverse of the rate.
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
  dims: sample_shape(size, shape, scale)
outputs:
  y: dtype[*dims]
body:
  # Apart from the scale, so that a loop in which only that changes can draw for many rounds at once.
  standard: StandardGamma(shape, dims, seed, dtype=float64)
  y: dtype(standard if is_constant(scale, 1) else standard * float64(CheckRange(scale, name="scale", interval="[0, inf)")))
examples:
  - given: {shape: 2.5, scale: 3, size: 3, seed: [1, 2]}
    expect: {y: [12.468496, 3.527473, 5.3047204]}
  - given: {shape: [0, 0.5, 100], seed: [1, 2]}
    expect: {y: [0.0, 0.13884072, 96.807236]}
  - given: {shape: [1, -1], seed: [1, 2]}
    fails: bad_parameter
  - given: {shape: 1, scale: -1, seed: [1, 2]}
    fails: bad_parameter
