op: Histogram
doc: >-
  Counts the values in each bin, or adds up their weights, as `np.histogram` does. A bin holds its lower edge, and the
  last holds both. Values outside the edges, and NaN, are dropped. Weights are added as UnsortedSegmentSum adds.
types:
  Value: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Edge: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  T:
    dtypes: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    default: int64
inputs:
  values:
    type: Value[*dims]
    doc: The values to count, in any shape.
  edges:
    type: Edge[n]
    doc: The bounds of the bins, which must never fall. The outer ones may be infinite.
  weights:
    type: T[*dims]
    optional: true
    doc: One for each value. If left out, the counts are int64.
outputs:
  y:
    type: T[n - 1]
    doc: The total of each bin.
require:
  bad_edge_count:
    check: 2 <= n <= 2**28
    message: edges holds the bounds of the bins, at least 2 and at most 2**28
raises:
  unsorted_edges: "{where} is {found}, but the edges must never fall or be NaN"
  overflow: "the weight for {where}, which is {found}, makes its bin overflow; Cast the weights to a wider dtype"
examples:
  - given: {values: [0.0, 0.5, 1.0, 4.0, 5.0], edges: [0, 1, 2, 4]}
    expect: {y: [2, 1, 1]}
  - given: {values: [[-3, 0], [7, 9]], edges: [-inf, 0.0, inf], weights: [[0.5, 1.0], [2.0, 4.0]]}
    expect: {y: [0.5, 7.0]}
  - given: {values: [1], edges: [0, 2, 1]}
    fails: unsorted_edges
