op: ConcatV2
doc: Joins tensors along an existing axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  values:
    type: T[...]
    dynamic: true
    doc: Their shapes must agree on every other axis.
  axis:
    type: I
    doc: May be negative.
outputs:
  y: >-
    T[*shape(values[0])[:axis], sum([shape(v)[axis] for v in values]), *shape(values[0])[axis:][1:]]
require:
  values_not_empty:
    check: len(values) > 0
    message: there must be at least one tensor to join
  ranks_match:
    check: all([ndim(v) == ndim(values[0]) for v in values])
    message: the tensors must have the same rank; ExpandDims adds an axis
  other_sizes_match:
    check: all([reduced(shape(v), axis, true) == reduced(shape(values[0]), axis, true) for v in values])
    message: the tensors must have the same size on every axis but {axis}
traits:
  independent_axes: axis % ndim(values[0])
  sliced: [values]
examples:
  - given: {values: [[[1], [2]], [[3, 4], [5, 6]]], axis: -1}
    expect: {y: [[1, 3, 4], [2, 5, 6]]}
  - given: {values: [[[1], [2]], [[3, 4], [5, 6]]], axis: 0}
    fails: other_sizes_match
  - given: {values: [1, 2], axis: 0}
    fails: bad_axis
