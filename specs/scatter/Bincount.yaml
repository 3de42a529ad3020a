op: Bincount
doc: >-
  Counts how often each integer occurs, or adds up a weight for each occurrence. Counts are exact until they are
  converted to the output's dtype, and weights are added as UnsortedSegmentSum adds.
types:
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  T:
    dtypes: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    default: int64
inputs:
  arr:
    type: Index[*dims]
    doc: The values to count, in any shape.
  size:
    type: Size
    doc: The number of bins. Values from `size` up are dropped.
  weights:
    type: T[...]
    optional: true
    doc: >-
      One for each value, in the shape of `arr` or as a flat vector. If empty, each value weighs 1; if left out, the
      counts are also int64.
outputs:
  y:
    type: T[size]
    doc: The total of each bin.
require:
  size_not_negative:
    check: size >= 0
    message: size is the number of bins, so it must not be negative
  one_weight_per_value:
    check: weights == null or prod(shape(weights)) == 0 or prod(shape(weights)) == prod(dims)
    message: weights must have as many elements as arr, or none
raises:
  shape_mismatch: weights must have the shape of arr, {dims}, or be a flat vector; is one of them transposed?
  index_out_of_range: "{where} is {found}, but values to count must not be negative"
  overflow: "the weight for {where} makes bin {found} overflow; Cast the weights to a wider dtype"
  count_overflow: "a count of {detail} does not fit the dtype of the empty weights; leave them out to count in int64"
traits: {segments: [arr, weights]}
examples:
  - given: {arr: [1, 1, 3, 7], size: 4}
    expect: {y: [0, 2, 0, 1]}
  - given: {arr: [[0, 2], [2, 2]], size: 3, weights: [0.5, 1.0, 2.0, 4.0]}
    expect: {y: [0.5, 0.0, 7.0]}
  - given: {arr: [0, -1], size: 2}
    fails: index_out_of_range
  - given: {arr: [0, 1], size: 2, weights: [1.0]}
    fails: one_weight_per_value
  - given: {arr: [[0, 1, 1], [0, 0, 1]], size: 2, weights: [[1, 2], [3, 4], [5, 6]]}
    fails: shape_mismatch
