op: Unpack
doc: Gives the slices of a tensor along an axis, each without that axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  value:
    type: T[*dims]
    doc: The tensor to take apart.
attrs:
  num:
    type: int
    doc: The size of that axis.
  axis:
    type: int
    default: 0
    doc: May be negative.
let:
  place: axes(axis, len(dims))[0]
outputs:
  y:
    type: T[*dims[:place], *dims[place + 1:]]
    dynamic: true
    count: num
require:
  num_is_size:
    check: dims[place] == num
    message: num must be the size of axis {axis}
traits: {independent_axes: place, sliced: [value]}
examples:
  - given: {value: [[1, 2], [3, 4], [5, 6]], num: 2, axis: -1}
    expect: {y: [[1, 3, 5], [2, 4, 6]]}
  - given: {value: [1, 2], num: 3}
    fails: num_is_size
