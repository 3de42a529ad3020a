doc: PageRank over an edge list.
inputs: {source: "int32[edges]", target: "int32[edges]", degree: "float32[n]", rounds: int32}
nodes:
  power:
    repeat: rounds
    carry: {rank: "Fill([n], 1 / n)"}
    next:
      rank: 0.15 / n + 0.85 * UnsortedSegmentSum((rank / degree)[source], target, n)
outputs: [power.rank]
