op: StatelessRandomUniformInt
doc: Draws integers from minval up to, but not including, maxval.
types:
  T: [int32, int64]
  I: [int32, int64]
  Seed: [int32, int64]
inputs:
  shape:
    type: I[rank]
    doc: The shape of the result. Draws fill it in row-major order.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws. Derive others from it with FoldIn.
  minval:
    type: T
    doc: The lowest value.
  maxval:
    type: T
    doc: Never drawn itself.
attrs:
  unbiased:
    type: bool
    default: true
    doc: Redraws the few values that would give the remainder a bias. With false, every draw is TensorFlow's.
outputs:
  y: T[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
  range_not_empty:
    check: minval < maxval or prod(shape) == 0
    message: minval must be below maxval, which is never drawn itself
traits: {independent_axes: all, batches_seeds: true}
examples:
  - given: {shape: [6], seed: [1, 2], minval: -5, maxval: 100}
    expect: {y: [35, 24, 49, 79, 17, 50]}
  - given: {shape: [6], seed: [1, 2], minval: {dtype: int64, value: -5}, maxval: 100}
    expect: {y: [4, 28, 27, 88, -2, 64]}
  - given: {shape: [2], seed: [1, 2], minval: 3, maxval: 3}
    fails: range_not_empty
