op: Sort
doc: Sorts along an axis. -0 is below 0. NaN ranks highest, and loses its sign and payload.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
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
  y: T[*batch, n]
require:
  bad_axis:
    check: axis == null or -ndim(values) <= axis < ndim(values)
    message: values has no axis {axis}; axes count from 0, or from -1 for the last
traits:
  independent_axes: axes(axis, ndim(values))[-1]
  sliced: [values]
examples:
  - given: {values: [3.0, -1.0, 2.0]}
    expect: {y: [-1.0, 2.0, 3.0]}
  - given: {values: [[1, 8], [5, 2]], axis: 0, direction: DESCENDING}
    expect: {y: [[5, 8], [1, 2]]}
  - given: {values: [1, 2], axis: 1}
    fails: bad_axis
