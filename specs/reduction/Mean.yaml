op: Mean
doc: >-
  Averages elements along axes: their float64 sum, as in Sum, is divided by their number and rounded once. The mean
  of no elements is NaN.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: a mean of integers would be truncated, so Cast them to a float first, or use Sum and //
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
  - given: {input: [[1.0, 2.0], [3.0, 6.0]]}
    expect: {y: 3.0}
  - given: {input: [[1.0, 2.0], [3.0, 6.0]], axis: 0}
    expect: {y: [2.0, 4.0]}
  - given: {input: [[1.0, 2.0]], axis: [1, -1]}
    fails: bad_axis
