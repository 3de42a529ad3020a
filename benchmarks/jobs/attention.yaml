doc: One layer of dot-product attention over a graph's edges.
inputs: {x: "float32[n, width]", source: "int32[edges]", target: "int32[edges]"}
nodes:
  score: Sum(x[source] * x[target], 1) * width ** -0.5
  weight: Exp(score - UnsortedSegmentMax(score, target, n)[target])
  share: weight / UnsortedSegmentSum(weight, target, n)[target]
  y: UnsortedSegmentSum(x[source] * share[:, None], target, n)
outputs: [y]
