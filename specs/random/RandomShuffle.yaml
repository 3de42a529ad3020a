op: RandomShuffle
doc: |
  Permutes a tensor along its first axis.
  Each call continues TensorFlow's stream for the two seeds, and `reset()` rewinds it.
stateful: true
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  value:
    type: T[*dims]
    doc: A scalar comes back unchanged.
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
    doc: Redraws the few swaps that would favour nearby items. With false, the order is always TensorFlow's.
outputs:
  y: T[*dims]
examples:
  - given: {value: [0, 1, 2, 3, 4, 5, 6, 7], seed: 7, seed2: 49}
    expect: {y: [0, 4, 6, 3, 7, 1, 5, 2]}
