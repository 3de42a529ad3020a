op: StandardCauchy
doc: Draws from the Cauchy distribution with median 0 and quartiles -1 and 1.
types:
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result. Without it, that is a scalar.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  dtype:
    type: dtype
    default: float32
    choices: [float32, float64]
    doc: The dtype of the result.
outputs:
  y: dtype[*sample_shape(size)]
traits: {independent_axes: all, batches_seeds: true}
examples:
  - given: {size: 3, seed: [1, 2]}
    expect: {y: [-6.6282125, -0.76007152, -0.83437294]}
