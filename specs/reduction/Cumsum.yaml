op: Cumsum
doc: >-
  Computes running sums along an axis. Floats are accumulated in float64, in one fixed order, and each sum is rounded
  once; if no term is negative, the sums never decrease. An integer sum that its dtype cannot hold is an error.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    hint: to count true values, Cast them to int32 first
  Axis: [int32, int64]
inputs:
  x: T[*dims]
  axis:
    type: Axis
    doc: The axis to sum along, negative from the end.
attrs:
  exclusive:
    type: bool
    default: false
    doc: Leaves each element out of its own sum, so that the first is 0.
  reverse:
    type: bool
    default: false
    doc: Sums from the end of the axis to its start.
outputs:
  y: T[*dims]
require:
  bad_axis:
    check: -ndim(x) <= axis < ndim(x)
    message: x has no axis {axis}; axes count from 0, or from -1 for the last
raises:
  overflow: "adding {where} takes the running sum out of the range of {T}; Cast x to a wider dtype first"
traits:
  independent_axes: axes(axis, ndim(x))[0]
  sliced: [x]
  works_along: [axis]
  floats_never_fail: true
examples:
  - given: {x: [1, 2, 3], axis: 0}
    expect: {y: [1, 3, 6]}
  - given: {x: [[1.0, 2.0, 3.0]], axis: -1, exclusive: true, reverse: true}
    expect: {y: [[5.0, 3.0, 0.0]]}
  - given: {x: [2147483647, 1, -1], axis: 0}
    fails: overflow
  - given: {x: [1, 2], axis: 1}
    fails: bad_axis
