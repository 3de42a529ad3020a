op: ExpandDims
doc: Inserts an axis of size 1.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: The elements.
  axis:
    type: I | I[1]
    doc: The new axis's place in the result, so -1 appends it.
let:
  rank: len(dims) + 1
  place: flat(axis)[0] % rank
outputs:
  # Each size chooses for itself, so that one plan serves every axis.
  y: T[*[[*dims, 1][a] if a < place else 1 if a == place else [1, *dims][a] for a in range(rank)]]
require:
  bad_axis:
    check: -rank <= flat(axis)[0] < rank
    message: axis {axis} is out of range for the rank of the result
traits:
  keeps_values: true
  independent_axes: place
  sliced: [input]
examples:
  - given: {input: [1, 2], axis: 0}
    expect: {y: [[1, 2]]}
  - given: {input: [1, 2], axis: -1}
    expect: {y: [[1], [2]]}
  - given: {input: [1, 2], axis: 2}
    fails: bad_axis
