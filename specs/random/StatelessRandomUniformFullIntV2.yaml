op: StatelessRandomUniformFullIntV2
doc: StatelessRandomUniformFullInt from a key and a counter in place of a seed.
types:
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
    optional: true
    doc: 1 for Philox, or 3 for the default, which is also Philox.
attrs:
  dtype:
    type: dtype
    default: uint64
    choices: [int32, int64, uint32, uint64]
    doc: The 32-bit draws are Philox's words themselves.
outputs:
  y: dtype[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
  algorithm_is_philox:
    check: alg == null or alg in [1, 3]
    message: alg must be 1 or 3, which both mean Philox; ThreeFry (2) is not supported
traits: {independent_axes: all}
examples:
  - given: {shape: [2], key: [0], counter: [0, 0]}
    expect: {y: [16242730742183356629, 11169168799798111308]}
  - given: {shape: [2], key: [0], counter: [0, 0], alg: 2}
    fails: algorithm_is_philox
