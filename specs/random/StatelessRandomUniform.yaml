op: StatelessRandomUniform
doc: Draws floats from 0 up to, but not including, 1.
types:
  I: [int32, int64]
  Seed: [int32, int64]
inputs:
  shape:
    type: I[rank]
    doc: The shape of the result. Draws fill it in row-major order.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws. Derive others from it with FoldIn.
attrs:
  dtype:
    type: dtype
    default: float32
    choices: [float16, bfloat16, float32, float64]
    doc: Each draw is a multiple of this dtype's epsilon.
outputs:
  y: dtype[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
traits: {independent_axes: all, batches_seeds: true}
examples:
  - given: {shape: [3], seed: [1, 2]}
    expect: {y: [0.84406042, 0.19204533, 0.99622321]}
  - given: {shape: [1, 2], seed: [1, 2], dtype: float64}
    expect: {y: [[0.75248375, 0.96978577]]}
  - given: {shape: [2, -1], seed: [1, 2]}
    fails: shape_not_negative
