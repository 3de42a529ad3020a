graph: markov_chain
doc: Moves walkers through a Markov chain, and counts their visits to each state.
inputs:
  transitions: float32[states, states]
  start: int32[walkers]
  steps: int32
nodes:
  moves: Log(transitions)
  walk:
    repeat: steps
    carry: {at: start}
    nodes:
      drawn: int32(Categorical(moves[at]))
    next: {at: drawn}
    collect: [drawn]
  visits: Bincount(walk.drawn, states)
outputs:
  end: {from: walk.at}
  visits: int64[states]
examples:
  # Round a cycle of three states.
  - given: {transitions: [[0., 1., 0.], [0., 0., 1.], [1., 0., 0.]], start: [0, 1], steps: 4, seed: 1}
    expect: {end: [1, 2], visits: [2, 3, 3]}
