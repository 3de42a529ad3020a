op: UnsortedSegmentMin
doc: >-
  Takes the minimum of the slices in each segment. An empty segment gives the dtype's highest finite value. NaN
  propagates.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  data:
    type: T[*dims]
    doc: The slices to combine.
  segment_ids:
    type: Index[*batch]
    doc: The segment of each slice, in the shape of the leading axes of `data`. A negative id drops its slice.
  num_segments:
    type: Size
    doc: Every id must be below this.
outputs:
  y:
    type: T[num_segments, *dims[len(batch):]]
    doc: One slice for each segment.
require:
  one_id_per_slice:
    check: dims[:len(batch)] == batch
    message: the shape of segment_ids must be the start of the shape of data
  num_segments_not_negative:
    check: num_segments >= 0
    message: num_segments must not be negative
raises:
  index_out_of_range: >-
    {where} is {found}, but ids must be below num_segments, which is {num_segments}; a negative id drops its slice
traits: {segments: [segment_ids, data]}
examples:
  - given: {data: [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]], segment_ids: [0, 2, 0, -1], num_segments: 3}
    expect: {y: [[1.0, 2.0], [3.4028234e38, 3.4028234e38], [3.0, 4.0]]}
  - given: {data: [1.0, 2.0], segment_ids: [0, 2], num_segments: 2}
    fails: index_out_of_range
