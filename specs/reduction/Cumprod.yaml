op: Cumprod
doc: >-
  Computes running products along an axis. Floats are multiplied in float64, in one fixed order, and each product is
  rounded once. One that leaves the range of float64 stays at 0 or inf, so for long runs of probabilities take the
  Cumsum of their logs. An integer product that its dtype cannot hold is an error.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Axis: [int32, int64]
inputs:
  x: T[*dims]
  axis:
    type: Axis
    doc: The axis to multiply along, negative from the end.
attrs:
  exclusive:
    type: bool
    default: false
    doc: Leaves each element out of its own product, so that the first is 1.
  reverse:
    type: bool
    default: false
    doc: Multiplies from the end of the axis to its start.
outputs:
  y: T[*dims]
require:
  bad_axis:
    check: -ndim(x) <= axis < ndim(x)
    message: x has no axis {axis}; axes count from 0, or from -1 for the last
raises:
  overflow: "multiplying by {where} takes the running product out of the range of {T}; Cast x to a wider dtype first"
traits:
  independent_axes: axes(axis, ndim(x))[0]
  sliced: [x]
  works_along: [axis]
  floats_never_fail: true
examples:
  - given: {x: [1, 2, 3], axis: 0}
    expect: {y: [1, 2, 6]}
  - given: {x: [[1.0, 2.0, 3.0]], axis: -1, exclusive: true, reverse: true}
    expect: {y: [[6.0, 3.0, 1.0]]}
  - given: {x: [65536, 32768, 0], axis: 0}
    fails: overflow
  - given: {x: [1, 2], axis: 1}
    fails: bad_axis
