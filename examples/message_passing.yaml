graph: message_passing
doc: One step of a graph neural network. Each node sums the features that its edges bring in; no message is stored.
inputs:
  features: float32[nodes, width]
  senders: int32[edges]
  receivers: int32[edges]
nodes:
  messages: features[senders]
  received: UnsortedSegmentSum(messages, receivers, nodes)
outputs:
  received: float32[nodes, width]
examples:
  - given: {features: [[1., 2.], [10., 20.], [100., 200.]], senders: [0, 1, 2], receivers: [2, 2, 0]}
    expect: {received: [[100., 200.], [0., 0.], [11., 22.]]}
