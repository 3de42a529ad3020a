doc: Lloyd's algorithm, with the distances by broadcasting.
inputs: {points: "float32[n, width]", first: "float32[k, width]", rounds: int32}
nodes:
  lloyd:
    repeat: rounds
    carry: {centres: first}
    nodes:
      offset: points[:, None] - centres
      nearest: ArgMin(Sum(offset * offset, 2), 1)
    next:
      centres: UnsortedSegmentMean(points, nearest, k)
outputs: [lloyd.centres]
