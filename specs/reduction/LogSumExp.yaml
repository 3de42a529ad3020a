op: LogSumExp
doc: >-
  Computes log(sum(exp(input))) along axes, without overflow. With no elements, or only -inf, it is -inf. The error
  in y is below 3 * (1 + abs(y)) * 2**-23, or 2**-48 for float64. 16-bit floats are worked in float32 and rounded once.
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
  works_along: [axis]
examples:
  - given: {input: [1000.0, 1000.0]}
    expect: {y: 1000.6931}
  - given: {input: [[0.0, 1.0], [2.0, 3.0]], axis: 1}
    expect: {y: [1.3132616, 3.3132617]}
  - given: {input: [1.0], axis: 1}
    fails: bad_axis
