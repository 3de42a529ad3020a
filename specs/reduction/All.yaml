op: All
doc: Tells whether every element along axes is true. With no elements, it is true.
types:
  T:
    dtypes: [bool]
    hint: compare it first, as in x != 0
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
  - given: {input: [[false, true], [true, true]], axis: 1}
    expect: {y: [false, true]}
