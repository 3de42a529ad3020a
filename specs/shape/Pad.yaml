op: Pad
doc: Surrounds a tensor with zeros.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: The tensor to surround.
  paddings:
    type: I[len(dims), 2]
    doc: For each axis, how many zeros go before it and after it.
outputs:
  y: T[*[dims[a] + sum(flat(paddings)[2 * a:2 * a + 2]) for a in range(len(dims))]]
require:
  paddings_not_negative:
    check: all([n >= 0 for n in flat(paddings)])
    message: paddings must be at least 0; Slice removes elements
traits:
  independent_axes: leading([n == 0 for n in flat(paddings)]) // 2
  sliced: [input]
examples:
  - given: {input: [[1, 2]], paddings: [[1, 0], [0, 2]]}
    expect: {y: [[0, 0, 0, 0], [1, 2, 0, 0]]}
  - given: {input: [1, 2], paddings: [[0, -1]]}
    fails: paddings_not_negative
