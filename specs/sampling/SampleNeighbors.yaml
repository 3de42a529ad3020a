op: SampleNeighbors
doc: Draws edges from some rows of a graph in CSR form, such as for a random walk's step or a GNN's minibatch.
types:
  Offset: [int32, int64]
  Index: [int32, int64]
  Size: [int32, int64]
  W: [float32, float64]
  Seed: [int32, int64]
inputs:
  offsets:
    type: Offset[bounds]
    doc: Row `r` has the edges from `offsets[r]` up to `offsets[r + 1]`, as in SciPy's `indptr`.
  rows:
    type: Index[batch]
    doc: The rows to draw from. One that appears twice gets independent draws.
  num_samples:
    type: Size
    doc: The number of draws from each row.
  weights:
    type: W[edges]
    optional: true
    doc: One for each edge. An edge of weight 0 is never drawn. By default they are equal.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  replace:
    type: bool
    default: false
    doc: With false, each draw is from the row's edges that are left.
outputs:
  y:
    type: int64[batch, num_samples]
    doc: Positions in the edge list, in the order drawn, and then -1 if the row has too few edges.
require:
  has_offsets:
    check: bounds > 0
    message: offsets must have one more element than the graph has rows
  num_samples_not_negative:
    check: num_samples >= 0
    message: num_samples is {num_samples}, but it must not be negative
raises:
  index_out_of_range: "{where} is {found}, but must be at least 0 and below {detail}, the number of rows in the graph"
  bad_offsets: >-
    {where} is {found}, but that row's two offsets must be in order, and from 0 to {detail}, the last of the offsets
  weight_for_each_edge: "{where} is {found}, the number of edges, but there are {detail} weights"
  invalid_weight: "{where} is {found}, but a weight must be finite and not negative"
traits: {independent_axes: 1, sliced: [rows]}
examples:
  - given: {offsets: [0, 4, 5, 5], rows: [0, 1, 2], num_samples: 2, seed: [1, 2]}
    expect: {y: [[1, 2], [4, -1], [-1, -1]]}
  - given: {offsets: [0, 3], rows: [0], num_samples: 3, weights: [0., 2., 0.], seed: [1, 2], replace: true}
    expect: {y: [[1, 1, 1]]}
  - given: {offsets: [0, 3], rows: [1], num_samples: 1, seed: [1, 2]}
    fails: index_out_of_range
