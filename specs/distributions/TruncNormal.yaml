op: TruncNormal
doc: Draws from a normal distribution, given that the draw lies from `low` to `high`, however far out that is.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  loc:
    type: T[...]
    default: 0.
    doc: The mean before truncation.
  scale:
    type: T[...]
    default: 1.
    doc: The standard deviation before truncation. Above 0.
  low:
    type: T[...]
    default: -.inf
    doc: In the result's units.
  high:
    type: T[...]
    default: .inf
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
outputs:
  y: dtype[*sample_shape(size, loc, scale, low, high)]
raises:
  bad_parameter: "{where} is {found}, but loc and scale must be finite, scale above 0, and low <= high"
traits: {independent_axes: all, broadcast: [loc, scale, low, high], batches_seeds: true}
examples:
  - given: {loc: 0, scale: 1, low: 9, high: 50, size: 3, seed: [1, 2]}
    expect: {y: [9.099309, 9.0064802, 9.1081924]}
  - given: {low: 0, size: 3, seed: [1, 2]}
    expect: {y: [0.90467852, 0.059034228, 0.9856075]}
  - given: {low: 2, high: 1, seed: [1, 2]}
    fails: bad_parameter
