op: StatelessRandomUniformIntV2
doc: StatelessRandomUniformInt from a key and a counter in place of a seed.
types:
  T: [int32, int64, uint32, uint64]
  I: [int32, int64]
  Alg: [int32, int64]
inputs:
  shape:
    type: I[rank]
    doc: The shape of the result. Draws fill it in row-major order.
  key:
    type: uint64[1]
    doc: Philox's key, as StatelessRandomGetKeyCounter gives it.
  counter:
    type: uint64[2]
    doc: Philox's first counter, low half first.
  alg:
    type: Alg
    doc: 1 for Philox, or 3 for the default, which is also Philox.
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
  algorithm_is_philox:
    check: alg in [1, 3]
    message: alg must be 1 or 3, which both mean Philox; ThreeFry (2) is not supported
traits: {independent_axes: all}
examples:
  - given: {shape: [3], key: [0], counter: [0, 0], alg: 1, minval: 0, maxval: 100}
    expect: {y: [41, 53, 48]}
  - given: {shape: [3], key: [0], counter: [0, 0], alg: 1, minval: 1, maxval: 0}
    fails: range_not_empty
