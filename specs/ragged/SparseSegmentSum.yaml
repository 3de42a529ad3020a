op: SparseSegmentSum
doc: >-
  Adds up chosen rows of a table in each segment, as a bag of embeddings does. It is SegmentSum of those rows, which
  are never stored.
types:
  T: [float32, float64, float16, bfloat16]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Id: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  data:
    type: T[rows, *dims]
    doc: The table.
  indices:
    type: Index[n]
    doc: The rows to combine.
  segment_ids:
    type: Id[n]
    doc: The segment of each index. They must not be negative, and must never fall.
outputs:
  y:
    type: T[_, *dims]
    doc: One slice for each segment, up to the last id. An empty segment gives 0.
raises:
  index_out_of_range: "{where} is {found}, but must be at least 0 and below {detail}"
  unsorted_ids: "{where} is {found}, which is below the id before it, {previous}; sort the ids and the indices by them"
body:
  y: SegmentSum(data[indices], segment_ids)
examples:
  - given: {data: [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], indices: [0, 2, 2], segment_ids: [0, 0, 2]}
    expect: {y: [[6.0, 8.0], [0.0, 0.0], [5.0, 6.0]]}
  - given: {data: [1.0, 2.0], indices: [2], segment_ids: [0]}
    fails: index_out_of_range
  - given: {data: [1.0, 2.0], indices: [0, 1], segment_ids: [1, 0]}
    fails: unsorted_ids
