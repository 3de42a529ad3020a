op: RandomUniform
doc: |
  Draws floats from 0 up to, but not including, 1.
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
    doc: Each draw is a multiple of this dtype's epsilon.
outputs:
  y: dtype[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
examples:
  - given: {shape: [3], seed: 7, seed2: 49}
    expect: {y: [0.22221756, 0.47664595, 0.23191762]}
  - given: {shape: [2, -1]}
    fails: shape_not_negative
