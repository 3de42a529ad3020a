doc: Random-walk Metropolis on the density exp(-x**4 / 4), keeping every state.
inputs: {chains: int32, steps: int32}
nodes:
  walk:
    repeat: steps
    carry: {x: "Fill([chains], 0.)", energy: "Fill([chains], 0.)"}
    nodes:
      proposal: x + 1.5 * Normal(size=chains)
      proposed_energy: 0.25 * (proposal * proposal) * (proposal * proposal)
      accept: Log(Uniform(size=chains)) < energy - proposed_energy
    next:
      x: SelectV2(accept, proposal, x)
      energy: SelectV2(accept, proposed_energy, energy)
    collect: {states: x}
outputs: [walk.states]
