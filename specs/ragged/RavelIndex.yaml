op: RavelIndex
doc: Turns coordinates into flat positions, in row-major order.
types:
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64]
inputs:
  indices:
    type: Index[*batch, rank]
    doc: Each vector along the last axis holds the coordinates of one element.
  dims:
    type: Size[rank]
    doc: The shape that they index.
outputs:
  y:
    type: int64[*batch]
    doc: The position of each element in the flattened tensor.
require:
  shape_not_negative:
    check: all([size >= 0 for size in dims])
    message: the sizes in dims must not be negative
  too_many_axes:
    check: rank <= 64
    message: a shape has at most 64 axes
  shape_too_large:
    check: holds(int64, prod([max(size, 1) for size in dims]))
    message: dims has more positions than int64 can count
raises:
  index_out_of_range: "{where} is {found}, which is outside the shape {dims}"
traits: {independent_axes: len(batch), sliced: [indices]}
examples:
  - given: {indices: [[0, 2], [1, 0]], dims: [2, 3]}
    expect: {y: [2, 3]}
  - given: {indices: [[0, 3]], dims: [2, 3]}
    fails: index_out_of_range
