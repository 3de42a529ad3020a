op: ArgMax
doc: Finds the position of the highest element along an axis. The first wins a tie, and NaN ranks highest.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64, bool]
  Axis: [int32, int64]
inputs:
  input: T[*dims]
  dimension:
    type: Axis
    doc: The axis to search along, negative from the end.
attrs:
  output_type:
    type: dtype
    default: int64
    choices: [int16, uint16, int32, int64]
    doc: The dtype of the positions.
outputs:
  y: output_type[*reduced(dims, dimension, false)]
require:
  axis_not_empty:
    check: dims[axes(dimension, len(dims))[0]] > 0
    message: an axis of size 0 has no highest element
  positions_fit:
    check: holds(output_type, dims[axes(dimension, len(dims))[0]] - 1)
    message: the axis is too long for positions in {output_type}; use output_type=int64
traits:
  independent_axes: axes(dimension, ndim(input))[0]
  sliced: [input]
  works_along: [dimension]
examples:
  - given: {input: [[1, 7, 7], [9, 2, 3]], dimension: 1}
    expect: {y: [1, 0]}
  - given: {input: [[1.0, 7.0, 7.0], [9.0, 2.0, 3.0]], dimension: 0, output_type: int32}
    expect: {y: [1, 0, 0]}
  - given: {input: [[]], dimension: 1}
    fails: axis_not_empty
