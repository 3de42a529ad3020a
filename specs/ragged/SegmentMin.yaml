op: SegmentMin
doc: >-
  Takes the minimum of the slices in each segment, given sorted ids. An empty segment gives 0. NaN propagates.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  data:
    type: T[n, *dims]
    doc: The slices to combine.
  segment_ids:
    type: Index[n]
    doc: The segment of each slice. They must not be negative, and must never fall.
outputs:
  y:
    type: T[_, *dims]
    doc: One slice for each segment, up to the last id.
raises:
  index_out_of_range: "{where} is {found}, but ids must be from 0 to 2**63 - 2"
  unsorted_ids: >-
    {where} is {found}, which is below the id before it, {previous}; sort the ids, or use UnsortedSegmentMin
examples:
  - given: {data: [[1.0, 2.0], [3.0, 4.0], [-5.0, 6.0]], segment_ids: [0, 0, 2]}
    expect: {y: [[1.0, 2.0], [0.0, 0.0], [-5.0, 6.0]]}
  - given: {data: [1.0, 2.0], segment_ids: [1, 0]}
    fails: unsorted_ids
  - given: {data: [1.0, 2.0], segment_ids: [-1, 0]}
    fails: index_out_of_range
