op: StatelessRandomNormalV2
doc: StatelessRandomNormal from a key and a counter in place of a seed.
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
    default: float32
    choices: [float16, bfloat16, float32, float64]
    doc: 16-bit draws are the float32 ones, rounded.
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
    expect: {y: [-1.35441585, 0.70454911]}
  - given: {shape: [2], key: [0], counter: [0, 0], alg: 2}
    fails: algorithm_is_philox
