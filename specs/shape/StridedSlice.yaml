op: StridedSlice
doc: >-
  Indexes as NumPy does with slices, integers, `...` and `None`, and reads only the elements that it keeps.
  Entry i of the index is `begin[i]:end[i]:strides[i]`, unless bit i of a mask says otherwise.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: The tensor to cut from. Axes that the index does not reach are kept whole.
  begin:
    type: I[entries]
    doc: Where each slice starts. A negative position counts from the end.
  end:
    type: I[entries]
    doc: Where each slice stops, exclusive. Both bounds are clipped to the axis.
  strides:
    type: I[entries]
    doc: Each slice's step, which is negative to go backwards.
attrs:
  begin_mask:
    type: int
    default: 0
    doc: The entries whose `begin` is left out.
  end_mask:
    type: int
    default: 0
    doc: The entries whose `end` is left out.
  ellipsis_mask:
    type: int
    default: 0
    doc: The entry that is `...`, if any.
  new_axis_mask:
    type: int
    default: 0
    doc: The entries that are `None`, and insert an axis of size 1.
  shrink_axis_mask:
    type: int
    default: 0
    doc: The entries that are the integer `begin[i]`, and remove their axis.
let:
  bounds: "[begin, end, strides]"
  masks: "[begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask]"
outputs:
  y: T[*sliced(dims, bounds, masks)]
require:
  few_entries:
    check: entries <= 64
    message: an index has at most 64 entries
  stride_not_zero:
    check: all([strides[i] != 0 or (new_axis_mask // 2**i) % 2 + (ellipsis_mask // 2**i) % 2 > 0 for i in range(entries)])
    message: a slice's step cannot be 0
traits:
  independent_axes: unsliced(dims, bounds, masks)
  sliced: [input]
examples:
  - given: {input: [1, 2, 3, 4, 5], begin: [-2], end: [0], strides: [-2]}
    expect: {y: [4, 2]}
  - given: {input: [[1, 2], [3, 4]], begin: [0, -1], end: [0, 0], strides: [1, 1], ellipsis_mask: 1, shrink_axis_mask: 2}
    expect: {y: [2, 4]}
  - given: {input: [1, 2, 3], begin: [1, 0], end: [0, 0], strides: [1, 1], end_mask: 1, new_axis_mask: 2}
    expect: {y: [[2], [3]]}
  - given: {input: [1, 2, 3], begin: [3], end: [4], strides: [1], shrink_axis_mask: 1}
    fails: index_out_of_range
  - given: {input: [1, 2, 3], begin: [0], end: [3], strides: [0]}
    fails: stride_not_zero
