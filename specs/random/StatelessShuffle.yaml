op: StatelessShuffle
doc: Permutes a tensor along its first axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  Alg: [int32, int64]
inputs:
  value:
    type: T[*dims]
    doc: A scalar comes back unchanged.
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
  unbiased:
    type: bool
    default: true
    doc: Redraws the few swaps that would favour nearby items. With false, the order is always TensorFlow's.
outputs:
  y: T[*dims]
require:
  algorithm_is_philox:
    check: alg == null or alg in [1, 3]
    message: alg must be 1 or 3, which both mean Philox; ThreeFry (2) is not supported
examples:
  - given: {value: [0, 1, 2, 3, 4, 5, 6, 7], key: [10413732777507651514], counter: [0, 17830669156045600267]}
    expect: {y: [4, 2, 1, 7, 3, 6, 0, 5]}
  - given: {value: [0, 1], key: [0], counter: [0, 0], alg: 2}
    fails: algorithm_is_philox
