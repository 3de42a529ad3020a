graph: token_sampling
doc: >
  Picks a language model's next token with temperature, top-k and top-p, spelt out so that any step can be changed.
  The op SampleLogits applies the same filters in one call.
inputs:
  logits: float32[batch, vocabulary]
  temperature: {type: float32, default: 0.8}
  top_k: {type: int32, default: 50}
  top_p: {type: float32, default: 0.9}
nodes:
  top: TopKV2(logits / temperature, top_k)
  mass_above: Cumsum(Softmax(top.values), axis=1, exclusive=true)
  in_nucleus: mass_above < top_p
  choice: StatelessMultinomial(SelectV2(in_nucleus, top.values, -inf), 1, output_dtype=int32)
  token: GatherV2(top.indices, choice, axis=1, batch_dims=1)
outputs:
  token: int32[batch, 1]
examples:
  # The likeliest token fills so small a nucleus alone.
  - given: {logits: [[1., 3., 2., 0.], [0., 1., 2., 3.]], seed: 1, top_k: 3, top_p: 0.5}
    expect: {token: [[1], [3]]}
