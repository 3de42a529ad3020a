op: ScatterNd
doc: >-
  Adds slices into a tensor of zeros, as UnsortedSegmentSum adds. Booleans are combined by OR.
types:
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  indices:
    type: Index[*batch, depth]
    doc: Each vector along the last axis gives the first `depth` coordinates of a slice.
  updates:
    type: T[*update_dims]
    doc: One slice for each index.
  shape:
    type: Size[rank]
    doc: The shape of the result.
attrs:
  bad_indices_policy:
    type: string
    default: ""
    choices: ["", DEFAULT, ERROR, IGNORE]
    doc: IGNORE skips an update whose index is out of range. The other choices make it an error.
outputs:
  y:
    type: T[*shape]
    doc: The sum of the updates at each position.
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: the sizes in shape must not be negative
  indices_not_a_vector:
    check: len(batch) >= 1
    message: indices needs at least two axes; Reshape a vector to [n, 1] for n positions, or to [1, n] for one
  depth_within_rank:
    check: 1 <= depth <= rank
    message: the last axis of indices holds coordinates, from one up to the rank of the output
  updates_match_indices:
    check: update_dims == batch + shape[depth:]
    message: updates must hold one slice of the output for each index
raises:
  index_out_of_range: >-
    {where} is {found}, which is outside the shape {shape}; negative indices do not wrap, and
    bad_indices_policy="IGNORE" skips such updates
  overflow: "the update for {where} makes the total at {found} overflow; Cast to a wider dtype"
examples:
  - given: {indices: [[3], [1], [3]], updates: [1, 2, 4], shape: [4]}
    expect: {y: [0, 2, 0, 5]}
  - given: {indices: [[1], [2]], updates: [[1, 2], [3, 4]], shape: [2, 2], bad_indices_policy: IGNORE}
    expect: {y: [[0, 0], [1, 2]]}
  - given: {indices: [[-1]], updates: [1], shape: [4]}
    fails: index_out_of_range
