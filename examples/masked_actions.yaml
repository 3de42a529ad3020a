graph: masked_actions
doc: Samples a legal action for each of a policy's environments, with the log-probability that a policy gradient needs.
inputs:
  logits: float32[environments, actions]
  legal: bool[environments, actions]
nodes:
  masked: SelectV2(legal, logits, -inf)
  action: int32(Categorical(masked))
  log_probability: GatherV2(LogSoftmax(masked), action, axis=1, batch_dims=1)
outputs:
  action: int32[environments]
  log_probability: float32[environments]
examples:
  - given: {logits: [[9., 1., 2.], [0., 0., 9.]], legal: [[false, true, false], [true, false, false]], seed: 1}
    expect: {action: [1, 0], log_probability: [0., 0.]}
