op: TensorScatterSub
doc: >-
  Subtracts slices from a tensor, as UnsortedSegmentSum adds.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  tensor:
    type: T[*dims]
    doc: The starting values.
  indices:
    type: Index[*batch, depth]
    doc: Each vector along the last axis gives the first `depth` coordinates of a slice.
  updates:
    type: T[*update_dims]
    doc: One slice for each index.
attrs:
  bad_indices_policy:
    type: string
    default: ""
    choices: ["", DEFAULT, ERROR, IGNORE]
    doc: IGNORE skips an update whose index is out of range. The other choices make it an error.
outputs:
  y:
    type: T[*dims]
    doc: The tensor after the updates.
require:
  indices_not_a_vector:
    check: len(batch) >= 1
    message: indices needs at least two axes; Reshape a vector to [n, 1] for n positions, or to [1, n] for one
  depth_within_rank:
    check: 1 <= depth <= len(dims)
    message: the last axis of indices holds coordinates, from one up to the rank of tensor
  updates_match_indices:
    check: update_dims == batch + dims[depth:]
    message: updates must hold one slice of tensor for each index
raises:
  index_out_of_range: >-
    {where} is {found}, which is outside the shape {dims}; negative indices do not wrap, and
    bad_indices_policy="IGNORE" skips such updates
  overflow: "the update for {where} makes the total at {found} overflow; Cast to a wider dtype"
examples:
  - given: {tensor: [5, 5, 5], indices: [[2], [0], [2]], updates: [1, 2, 7]}
    expect: {y: [3, 5, -3]}
  - given: {tensor: [5, 5, 5], indices: [[3]], updates: [1]}
    fails: index_out_of_range
  - given: {tensor: [5, 5, 5], indices: [[[0], [1]]], updates: [1]}
    fails: updates_match_indices
