op: Median
doc: >-
  Finds the middle element along axes, or the mean of the middle two. NaN propagates, and infinities count as in
  Quantile. With no elements, it is NaN.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast integers to a float first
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
examples:
  - given: {input: [[1.0, 9.0], [2.0, 4.0]]}
    expect: {y: 3.0}
  - given: {input: [[1.0, 9.0, 2.0], [inf, 0.0, inf]], axis: 1}
    expect: {y: [2.0, inf]}
