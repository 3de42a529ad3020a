op: Std
doc: Computes the standard deviation along axes, which is the square root of Var, rounded once.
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
  ddof:
    type: int
    default: 0
    doc: The divisor is the number of elements less this. 1 gives the sample's.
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
  - given: {input: [[1.0, 3.0], [2.0, 6.0]], axis: 1}
    expect: {y: [1.0, 2.0]}
  - given: {input: [1.0, 3.0, 5.0], ddof: 1}
    expect: {y: 2.0}
