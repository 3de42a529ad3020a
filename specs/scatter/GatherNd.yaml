op: GatherNd
doc: Picks slices of a tensor by their leading coordinates.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  params:
    type: T[*dims]
    doc: The tensor to pick from.
  indices:
    type: Index[*batch, depth]
    doc: Each vector along the last axis gives the first `depth` coordinates of a slice.
attrs:
  bad_indices_policy:
    type: string
    default: ""
    choices: ["", DEFAULT, ERROR, IGNORE]
    doc: IGNORE gives zeros for an index that is out of range. The other choices make it an error.
outputs:
  y:
    type: T[*batch, *dims[depth:]]
    doc: One slice for each index.
require:
  depth_within_rank:
    check: depth <= len(dims)
    message: the last axis of indices holds coordinates, at most one for each axis of params
raises:
  index_out_of_range: >-
    {where} is {found}, which is outside the shape {dims}; negative indices do not wrap, and
    bad_indices_policy="IGNORE" gives zeros for such slices
examples:
  - given: {params: [[1, 2], [3, 4]], indices: [[1, 0], [0, 1]]}
    expect: {y: [3, 2]}
  - given: {params: [[1, 2], [3, 4]], indices: [[1], [2]], bad_indices_policy: IGNORE}
    expect: {y: [[3, 4], [0, 0]]}
  - given: {params: [[1, 2], [3, 4]], indices: [[0, 2]]}
    fails: index_out_of_range
