op: GatherV2
doc: Picks slices of a tensor along one axis.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Axis: [int32, int64]
inputs:
  params:
    type: T[*dims]
    doc: The tensor to pick from.
  indices:
    type: Index[*picks]
    doc: The positions along `axis`. Negative ones do not wrap.
  axis:
    type: Axis
    optional: true
    doc: May be negative. If left out, it is the first axis after the batch axes.
attrs:
  batch_dims:
    type: int
    default: 0
    doc: >-
      How many leading axes `params` and `indices` share, so that each batch picks from its own part of `params`.
      If negative, it counts back from the rank of `indices`.
let:
  batch: picks[:batch_dims]
  picked_axis: len(batch) if axis == null else axis
outputs:
  y:
    type: T[*dims[:picked_axis], *picks[batch_dims:], *dims[picked_axis:][1:]]
    doc: "`params`, with `axis` replaced by the axes of `indices` after the batch axes."
require:
  bad_batch_dims:
    check: -len(picks) <= batch_dims <= len(picks)
    message: batch_dims counts axes of indices, so it must not be beyond their rank
  params_has_axis:
    check: len(batch) < len(dims)
    message: params needs an axis to pick from, after any batch axes
  bad_axis:
    check: axis == null or -len(dims) <= axis < len(dims)
    message: axis must be one of the axes of params
  axis_after_batch:
    check: axis == null or len(batch) <= len(dims[:axis])
    message: axis must come after the batch axes
  batch_sizes_match:
    check: dims[:len(batch)] == batch
    message: params and indices must have the same sizes on the batch axes
raises:
  index_out_of_range: "{where} is {found}, but must be at least 0 and below {detail}, the size of that axis of params"
traits:
  independent_axes: len(picks) if dims[:picked_axis] == [] else 0
  sliced: [indices]
  picks: [indices]
examples:
  - given: {params: [[1, 2], [3, 4], [5, 6]], indices: [2, 0]}
    expect: {y: [[5, 6], [1, 2]]}
  - given: {params: [[1, 2], [3, 4], [5, 6]], indices: 1, axis: -1}
    expect: {y: [2, 4, 6]}
  - given: {params: [[1, 2], [3, 4], [5, 6]], indices: [1, 0, 1], axis: 1, batch_dims: 1}
    expect: {y: [2, 3, 6]}
  - given: {params: [1, 2], indices: [-1]}
    fails: index_out_of_range
  - given: {params: [1, 2], indices: [0], axis: 1}
    fails: bad_axis
