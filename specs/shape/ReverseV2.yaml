op: ReverseV2
doc: Reverses the order of the elements along some axes.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  tensor:
    type: T[*dims]
    doc: The elements.
  axis:
    type: I[_] | I
    doc: The axes to reverse, which may be negative.
outputs:
  y: T[*dims]
require:
  axes_exist: len(axes(axis, len(dims))) <= len(dims)
traits:
  independent_axes: min([len(dims), *axes(axis, len(dims))])
  sliced: [tensor]
examples:
  - given: {tensor: [[1, 2, 3], [4, 5, 6]], axis: [-1]}
    expect: {y: [[3, 2, 1], [6, 5, 4]]}
  - given: {tensor: [1, 2], axis: [0, -1]}
    fails: bad_axis
