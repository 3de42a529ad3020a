op: ArgSort
doc: >-
  Finds the positions that would sort the values along an axis. Equal values keep their order in either direction.
  -0 ties with 0, and NaN ranks highest.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64, bool]
  Axis: [int32, int64]
inputs:
  values: T[*batch, n]
  axis:
    type: Axis
    optional: true
    doc: The axis to sort along, negative from the end. Without it, the last.
attrs:
  direction:
    type: string
    default: ASCENDING
    choices: [ASCENDING, DESCENDING]
    doc: Whether the lowest or the highest comes first.
outputs:
  y: int64[*batch, n]
require:
  bad_axis:
    check: axis == null or -ndim(values) <= axis < ndim(values)
    message: values has no axis {axis}; axes count from 0, or from -1 for the last
  axis_too_long:
    check: shape(values)[axes(axis, ndim(values))[-1]] <= 2**32
    message: the axis to sort along has more than 2**32 elements
traits:
  independent_axes: axes(axis, ndim(values))[-1]
  sliced: [values]
examples:
  - given: {values: "uint8([7, 0, 200, 3])"}
    expect: {y: [1, 3, 0, 2]}
  - given: {values: [[1.0, 8.0], [5.0, 8.0]], axis: 0, direction: DESCENDING}
    expect: {y: [[1, 0], [0, 1]]}
  - given: {values: [1, 2], axis: 1}
    fails: bad_axis
