op: RandomUniformInt
doc: |
  Draws integers from minval up to, but not including, maxval.
  Each call continues TensorFlow's stream for the two seeds, and `reset()` rewinds it.
stateful: true
types:
  T: [int32, int64]
  I: [int32, int64]
inputs:
  shape:
    type: I[rank]
    doc: The shape of the result. Draws fill it in row-major order.
  minval:
    type: T
    doc: The lowest value.
  maxval:
    type: T
    doc: Never drawn itself.
attrs:
  seed:
    type: int
    default: 0
    doc: If this and `seed2` are both 0, the stream starts from fresh entropy.
  seed2:
    type: int
    default: 0
    doc: The second half of the seed.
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
examples:
  - given: {shape: [6], minval: -5, maxval: 100, seed: 7, seed2: 49}
    expect: {y: [19, 96, 20, 75, 82, 18]}
  - given: {shape: [2], minval: 3, maxval: 3}
    fails: range_not_empty
