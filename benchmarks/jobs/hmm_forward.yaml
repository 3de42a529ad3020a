doc: The log-likelihood of each sequence under a hidden Markov model.
inputs: {moves: "float32[states, states]", emits: "float32[symbols, states]", seen: "int32[steps, n]"}
nodes:
  forward:
    repeat: steps
    index: t
    carry: {alpha: "Fill([n, states], -Log(float32(states)))"}
    next:
      alpha: LogSumExp(alpha[..., None] + moves, 1) + emits[seen[t]]
  likelihood: LogSumExp(forward.alpha, 1)
outputs: [likelihood]
