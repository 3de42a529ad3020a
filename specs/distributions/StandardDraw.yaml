op: StandardDraw
doc: |
  Draws from a distribution in its standard form, at location 0 and scale 1.

  The other ops of these families are arithmetic on it, so that a loop can draw for many rounds at once.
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
  family:
    type: string
    default: uniform
    choices: [uniform, normal, exponential, laplace, logistic, gumbel]
    doc: A uniform draw is never 0 or 1.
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
    expect: {y: [0.25750798, 0.40467197, 0.92186767]}
  - given: {size: [3], family: normal, dtype: float64, seed: [1, 2]}
    expect: {y: [1.0708995, -0.81396023, -0.28920457]}
  - given: {size: [2, -1], seed: [1, 2]}
    fails: negative_size
