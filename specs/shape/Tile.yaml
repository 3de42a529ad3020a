op: Tile
doc: Repeats a whole tensor along each axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: The tensor to repeat.
  multiples:
    type: I[len(dims)]
    doc: How many copies go along each axis.
outputs:
  y: T[*[dims[a] * multiples[a] for a in range(len(dims))]]
require:
  multiples_not_negative:
    check: all([n >= 0 for n in multiples])
    message: multiples must be at least 0
traits:
  independent_axes: leading([n == 1 for n in multiples])
  sliced: [input]
examples:
  - given: {input: [[1, 2]], multiples: [2, 2]}
    expect: {y: [[1, 2, 1, 2], [1, 2, 1, 2]]}
  - given: {input: [1, 2], multiples: [-1]}
    fails: multiples_not_negative
