op: OneHot
doc: Turns each index into a vector that is `on_value` at that position and `off_value` elsewhere.
types:
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  indices:
    type: Index[*dims]
    doc: One that is negative, or not below `depth`, gives a vector of `off_value` alone.
  depth:
    type: Size
    doc: The length of each vector.
  on_value:
    type: T
    doc: The value at the index.
  off_value:
    type: T
    doc: The value everywhere else.
attrs:
  axis:
    type: int
    default: -1
    doc: Where the new axis goes in the output; -1 puts it last.
outputs:
  y:
    type: T[*(dims + [depth] if axis == -1 else dims[:axis] + [depth] + dims[axis:])]
    doc: "`indices`, with a new axis of size `depth`."
require:
  depth_not_negative:
    check: depth >= 0
    message: depth is the length of each vector, so it must not be negative
  bad_axis:
    check: -1 <= axis <= len(dims)
    message: axis must be -1, or from 0 to the rank of indices
traits: {independent_axes: len(dims) if axis == -1 else axis, sliced: [indices]}
examples:
  - given: {indices: [2, 0, -1], depth: 3, on_value: 1.0, off_value: 0.0}
    expect: {y: [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]}
  - given: {indices: [2, 0], depth: 3, on_value: 7, off_value: 1, axis: 0}
    expect: {y: [[1, 7], [1, 1], [7, 1]]}
  - given: {indices: [0], depth: -1, on_value: 1, off_value: 0}
    fails: depth_not_negative
