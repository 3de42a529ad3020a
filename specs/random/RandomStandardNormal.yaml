op: RandomStandardNormal
doc: |
  Draws from the normal distribution with mean 0 and standard deviation 1.
  Each call continues TensorFlow's stream for the two seeds, and `reset()` rewinds it.
stateful: true
types:
  I: [int32, int64]
inputs:
  shape:
    type: I[rank]
    doc: The shape of the result. Draws fill it in row-major order.
attrs:
  seed:
    type: int
    default: 0
    doc: If this and `seed2` are both 0, the stream starts from fresh entropy.
  seed2:
    type: int
    default: 0
    doc: The second half of the seed.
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
examples:
  - given: {shape: [3], seed: 7, seed2: 49}
    expect: {y: [0.25359222, -1.71577609, 0.11986951]}
  - given: {shape: [2, -1]}
    fails: shape_not_negative
