op: LogGamma
doc: Draws the logarithm of a gamma variable with scale 1, which stays finite where that would round to 0.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  shape:
    type: T[...]
    doc: 0 or more. 0 gives -inf.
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
  y: dtype[*sample_shape(size, shape)]
raises:
  bad_parameter: "{where} is {found}, but it must be finite, and 0 or more"
traits: {independent_axes: all, broadcast: [shape], batches_seeds: true}
examples:
  - given: {shape: [1.0e-6, 1, 100], seed: [1, 2]}
    expect: {y: [-71493.617, -1.6172044, 4.572722]}
  - given: {shape: -1, seed: [1, 2]}
    fails: bad_parameter
