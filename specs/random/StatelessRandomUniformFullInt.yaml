op: StatelessRandomUniformFullInt
doc: Draws integers from the whole range of their dtype.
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
    default: uint64
    choices: [int32, int64, uint32, uint64]
    doc: With the shape [n, 2] and the seed's own dtype, the result is `tf.random.split(seed, n)`.
outputs:
  y: dtype[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
traits: {independent_axes: all, batches_seeds: true}
examples:
  - given: {shape: [2, 2], seed: [1, 2], dtype: int32}
    expect: {y: [[1105988140, 1738052849], [-335576002, 370444179]]}
  - given: {shape: [2, -1], seed: [1, 2]}
    fails: shape_not_negative
