op: Beta
doc: Draws from the beta distribution, whose mean is `a / (a + b)`.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  a:
    type: T[...]
    doc: Above 0.
  b:
    type: T[...]
    doc: Above 0.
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
  y: dtype[*sample_shape(size, a, b)]
raises:
  bad_parameter: "{where} is {found}, but it must be finite and above 0"
traits: {independent_axes: all, broadcast: [a, b], batches_seeds: true}
examples:
  - given: {a: [1, 30], b: [1, 10], seed: [1, 2]}
    expect: {y: [0.42400792, 0.73769885]}
  - given: {a: 1, b: 0, seed: [1, 2]}
    fails: bad_parameter
