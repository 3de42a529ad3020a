op: Min
doc: >-
  Finds the lowest element along axes. NaN propagates, and -0 is below 0. With no elements, it is inf or the dtype's
  highest integer.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Axis: [int32, int64]
inputs:
  input: T[*dims]
  axis:
    type: Axis | Axis[_]
    optional: true
    doc: The axis or axes to reduce, negative from the end. Without it, all of them.
attrs:
  keep_dims:
    type: bool
    default: false
    doc: Leaves each reduced axis in the result, with size 1.
outputs:
  y: T[*reduced(dims, axis, keep_dims)]
traits:
  independent_axes: min([*axes(axis, ndim(input)), ndim(input)])
  sliced: [input]
  works_along: [axis]
examples:
  - given: {input: [[1, 5], [4, 2]]}
    expect: {y: 1}
  - given: {input: [[1.0, 5.0], [4.0, 2.0]], axis: 1}
    expect: {y: [1.0, 2.0]}
  - given: {input: [1, 2], axis: -2}
    fails: bad_axis
