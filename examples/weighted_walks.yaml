graph: weighted_walks
doc: >
  Random walks on a graph in CSR form, such as SciPy's indptr, indices and data. An edge is taken in proportion to its
  weight, and a walker with none to take stays where it is.
inputs:
  offsets: int64[_]
  targets: int64[edges]
  weights: float64[edges]
  start: int64[walkers]
  steps: int32
nodes:
  walk:
    repeat: steps
    carry: {at: start}
    nodes:
      edge: SampleNeighbors(offsets, at, 1, weights)[:, 0]
      reached: SelectV2(edge >= 0, targets[Maximum(edge, 0)], at)
    next: {at: reached}
    collect: [reached]
  paths: walk.reached.T
outputs:
  paths: int64[walkers, steps]
examples:
  # Node 0 leads only to 1, as its edge to 2 has no weight. Node 1 leads to 2, which is a dead end.
  - given: {offsets: [0, 2, 3, 3], targets: [1, 2, 2], weights: [5., 0., 1.], start: [0, 1], steps: 3, seed: 1}
    expect: {paths: [[1, 2, 2], [2, 2, 2]]}
