op: Split
doc: Cuts a tensor into equal parts along an axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  axis:
    type: I
    doc: May be negative.
  value:
    type: T[*dims]
    doc: The tensor to cut.
attrs:
  num_split:
    type: int
    doc: The number of parts.
let:
  place: axes(axis, len(dims))[0]
outputs:
  y:
    type: T[*dims[:place], dims[place] // num_split, *dims[place + 1:]]
    dynamic: true
    count: num_split
require:
  num_split_positive:
    check: num_split > 0
    message: there must be at least one part
  splits_evenly:
    check: dims[place] % num_split == 0
    message: num_split must divide the size of the axis; StridedSlice cuts parts of any size
traits: {independent_axes: place, sliced: [value]}
examples:
  - given: {axis: 1, value: [[1, 2, 3, 4]], num_split: 2}
    expect: {y: [[[1, 2]], [[3, 4]]]}
  - given: {axis: 0, value: [1, 2, 3], num_split: 2}
    fails: splits_evenly
