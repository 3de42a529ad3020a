doc: The payoffs of a call under Heston's model, by Euler steps with full truncation.
inputs: {paths: int32, steps: int32}
nodes:
  dt: 1 / float32(steps)
  walk:
    repeat: steps
    carry: {log_price: "Fill([paths], 0.)", variance: "Fill([paths], 0.04)"}
    nodes:
      z: Normal(size=paths)
      w: -0.7 * z + 0.714 * Normal(size=paths)
      v: Maximum(variance, 0)
      spread: Sqrt(v * dt)
    next:
      log_price: log_price + (0.03 - 0.5 * v) * dt + spread * z
      variance: variance + 1.5 * (0.04 - v) * dt + 0.3 * spread * w
  payoff: Maximum(100 * Exp(walk.log_price) - 100, 0)
outputs: [payoff]
