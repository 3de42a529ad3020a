op: Quantile
doc: >-
  Finds quantiles along axes, by NumPy's default method: it interpolates between the two elements nearest to rank
  q * (n - 1), in float64. Between a number and an infinity it gives that infinity; between -inf and inf, the nearer,
  or 0 halfway. NaN propagates. With no elements, it is NaN.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast integers to a float first
  Axis: [int32, int64]
inputs:
  input: T[*dims]
  q:
    type: float64[*levels]
    doc: The shares of the elements that lie below, from 0 to 1. Its axes come first in the result.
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
  y: T[*levels, *reduced(dims, axis, keep_dims)]
raises:
  q_out_of_range: "{where} is {found}, but must be from 0 to 1"
traits:
  independent_axes: 0 if len(levels) > 0 else min([*axes(axis, ndim(input)), ndim(input)])
  sliced: [input]
examples:
  - given: {input: [4.0, 1.0, 2.0, 3.0, 5.0], q: [0.25, 0.9]}
    expect: {y: [2.0, 4.6]}
  - given: {input: [[1.0, 2.0, inf], [0.0, 4.0, 8.0]], q: 0.5, axis: 1}
    expect: {y: [2.0, 4.0]}
  - given: {input: [1.0, 2.0], q: 95}
    fails: q_out_of_range
