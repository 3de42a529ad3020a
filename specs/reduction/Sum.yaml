op: Sum
doc: >-
  Adds up elements along axes. Floats are accumulated in float64, in one fixed order, and rounded once. An integer
  sum is exact, and an error if its dtype cannot hold it.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    hint: to count true values, Cast them to int32 first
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
  overflow: "the sum for element {row} of the result does not fit {T}; Cast the input to a wider dtype first"
traits:
  independent_axes: min([*axes(axis, ndim(input)), ndim(input)])
  sliced: [input]
  works_along: [axis]
  floats_never_fail: true
examples:
  - given: {input: [[1, 2, 3], [4, 5, 6]]}
    expect: {y: 21}
  - given: {input: [[1, 2, 3], [4, 5, 6]], axis: -1, keep_dims: true}
    expect: {y: [[6], [15]]}
  - given: {input: [1.0e+8, 1.0, -1.0e+8], axis: [0]}
    expect: {y: 1.0}
  - given: {input: [2147483647, 1]}
    fails: overflow
  - given: {input: [1, 2], axis: 1}
    fails: bad_axis
