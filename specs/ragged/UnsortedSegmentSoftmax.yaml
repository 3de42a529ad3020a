op: UnsortedSegmentSoftmax
doc: >-
  Turns logits into probabilities within each segment, and each column apart. A logit of -inf gives 0, and so does a
  dropped slice. A segment with NaN, +inf or no finite logit gives NaN throughout. 16-bit floats are worked in float32
  and rounded once.
types:
  T: [float32, float64, float16, bfloat16]
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  data:
    type: T[*dims]
    doc: The logits.
  segment_ids:
    type: Index[*batch]
    doc: The segment of each slice, in the shape of the leading axes of `data`. A negative id drops its slice.
  num_segments:
    type: Size
    doc: Every id must be below this.
outputs:
  y:
    type: T[*dims]
    doc: The probabilities.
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
  Wide: float64 if T == float64 else float32
body:
  places: ExpandDims(segment_ids, -1)
  highest: UnsortedSegmentMax(Wide(data), segment_ids, num_segments)
  weights: Exp(Wide(data) - GatherNd(highest, places, bad_indices_policy=IGNORE))
  # A dropped slice finds a total of 0. Any other finds at least 1, or NaN.
  totals: GatherNd(UnsortedSegmentSum(weights, segment_ids, num_segments), places, bad_indices_policy=IGNORE)
  y: T(SelectV2(totals == 0, 0, weights / totals))
examples:
  - given: {data: [0.0, 500.0, 0.0, -inf, 7.0], segment_ids: [0, 2, 0, 2, -1], num_segments: 3}
    expect: {y: [0.5, 1.0, 0.5, 0.0, 0.0]}
  - given: {data: [1.0, 2.0], segment_ids: [0, 2], num_segments: 2}
    fails: index_out_of_range
