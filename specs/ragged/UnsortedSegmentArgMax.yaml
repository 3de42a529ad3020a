op: UnsortedSegmentArgMax
doc: >-
  Finds the position of each segment's first maximum, for each column apart. NaN ranks highest.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  data:
    type: T[*dims]
    doc: The slices to compare.
  segment_ids:
    type: Index[*batch]
    doc: The segment of each slice, in the shape of the leading axes of `data`. A negative id drops its slice.
  num_segments:
    type: Size
    doc: Every id must be below this.
outputs:
  y:
    type: int64[num_segments, *dims[len(batch):]]
    doc: Positions in the flattened `segment_ids`, or -1 for an empty segment.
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
let:
  count: prod(batch)
  position_dims: batch + [1 for size in dims[len(batch):]]
body:
  maxima: UnsortedSegmentMax(data, segment_ids, num_segments)
  highest: GatherNd(maxima, ExpandDims(segment_ids, -1), bad_indices_policy=IGNORE)
  is_highest: LogicalOr(data == highest, data != data)
  positions: Reshape(Range(int64(0), int64(count), int64(1)), position_dims)
  first: UnsortedSegmentMin(SelectV2(is_highest, positions, int64(count)), segment_ids, num_segments)
  y: SelectV2(first < int64(count), first, -1)
examples:
  - given: {data: [1.0, 9.0, 4.0, 4.0, 8.0], segment_ids: [0, 2, 0, 0, -1], num_segments: 3}
    expect: {y: [2, -1, 1]}
  - given: {data: [1.0, 2.0], segment_ids: [0, 2], num_segments: 2}
    fails: index_out_of_range
