doc: The best predecessor of each state at each step of one sequence.
inputs: {moves: "float32[states, states]", emits: "float32[symbols, states]", seen: "int32[steps]"}
nodes:
  forward:
    repeat: steps
    index: t
    carry: {best: "Fill([states], 0.)"}
    nodes:
      paths: best[:, None] + moves
    next:
      best: Max(paths, 0) + emits[seen[t]]
    collect: {came_from: "ArgMax(paths, 0)"}
outputs: [forward.best, forward.came_from]
