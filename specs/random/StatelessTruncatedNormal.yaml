op: StatelessTruncatedNormal
doc: Draws from the standard normal distribution, and draws again unless the result is between -2 and 2.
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
    doc: 16-bit draws are the float32 ones, rounded, so they may reach -2 or 2.
outputs:
  y: dtype[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
traits: {independent_axes: all, batches_seeds: true}
examples:
  - given: {shape: [6], seed: [1, 2]}
    expect: {y: [0.5441101, 0.20738031, 0.07356432, 0.04643455, 0.16820592, -1.6850333]}
  - given: {shape: [2, -1], seed: [1, 2]}
    fails: shape_not_negative
