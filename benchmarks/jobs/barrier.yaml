doc: The payoffs of an up-and-out call.
inputs: {paths: int32, steps: int32}
nodes:
  dt: 1 / float32(steps)
  walk:
    repeat: steps
    carry: {price: "Fill([paths], 100.)", highest: "Fill([paths], 100.)"}
    nodes:
      moved: price * Exp(0.03 * dt + 0.2 * Sqrt(dt) * Normal(size=paths))
    next: {price: moved, highest: "Maximum(highest, moved)"}
  payoff: SelectV2(walk.highest < 130, Maximum(walk.price - 100, 0), 0)
outputs: [payoff]
