doc: Where a walk from each node of a CSR graph ends.
inputs: {offsets: "int32[_]", degrees: "int32[n]", targets: "int32[edges]", steps: int32}
nodes:
  walk:
    repeat: steps
    carry: {at: "Range(0, n, 1)"}
    next:
      at: targets[offsets[at] + int32(Uniform(size=n) * float32(degrees[at]))]
outputs: [walk.at]
