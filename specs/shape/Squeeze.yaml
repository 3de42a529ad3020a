op: Squeeze
doc: Removes axes of size 1.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  input:
    type: T[*dims]
    doc: The elements.
attrs:
  axis:
    type: list[int]
    default: []
    doc: The axes to remove, which may be negative. If there are none, every axis of size 1 is removed.
outputs:
  y: T[*(reduced(dims, axis, false) if len(axis) > 0 else [n for n in dims if n != 1])]
require:
  size_is_one:
    check: all([dims[a] == 1 for a in axes(axis, len(dims))])
    message: only axes of size 1 can be removed; Slice or GatherV2 picks from a longer one
traits:
  keeps_values: true
  independent_axes: min(axes(axis, len(dims))) if len(axis) > 0 else 0
  sliced: [input]
examples:
  - given: {input: [[[1], [2]]]}
    expect: {y: [1, 2]}
  - given: {input: [[[1], [2]]], axis: [-1]}
    expect: {y: [[1, 2]]}
  - given: {input: [[1, 2]], axis: [1]}
    fails: size_is_one
