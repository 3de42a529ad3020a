op: Pack
doc: Stacks tensors along a new axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  values:
    type: T[*dims]
    dynamic: true
    doc: All of one shape.
attrs:
  axis:
    type: int
    default: 0
    doc: The new axis's place in the result, so -1 appends it.
let:
  place: axes(axis, len(dims) + 1)[0]
outputs:
  y: T[*dims[:place], len(values), *dims[place:]]
require:
  values_not_empty:
    check: len(values) > 0
    message: there must be at least one tensor to stack
traits: {independent_axes: place, sliced: [values]}
examples:
  - given: {values: [[1, 2], [3, 4], [5, 6]], axis: -1}
    expect: {y: [[1, 3, 5], [2, 4, 6]]}
  - given: {values: [[1, 2], [3]]}
    fails: shape_mismatch
