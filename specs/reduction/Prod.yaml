op: Prod
doc: >-
  Multiplies elements along axes. Floats are multiplied in float64, in one fixed order and with the exponents kept
  apart, so only the result itself can overflow or underflow. An integer product is exact, and an error if its dtype
  cannot hold it.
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
raises:
  overflow: "the product for element {row} of the result does not fit {T}; Cast the input to a wider dtype first"
traits:
  independent_axes: min([*axes(axis, ndim(input)), ndim(input)])
  sliced: [input]
  works_along: [axis]
  floats_never_fail: true
examples:
  - given: {input: [[1, 2, 3], [4, 5, 6]], axis: 1}
    expect: {y: [6, 120]}
  - given: {input: "float64([1.0e+200, 1.0e+200, 1.0e-300])"}
    expect: {y: 1.0e+100}
  - given: {input: [65536, 32768]}
    fails: overflow
