graph: negative_sampling
doc: The loss of word2vec's skip-gram model, with negative words drawn by their frequency to the power 0.75.
inputs:
  words: int32[batch]
  contexts: int32[batch]
  word_vectors: float32[vocabulary, width]
  context_vectors: float32[vocabulary, width]
  frequencies: float32[vocabulary]
  k: {type: int32, default: 5}
nodes:
  noise: frequencies ** 0.75
  negatives: Choice(vocabulary, [batch, k], p=noise / Sum(noise))
  centres: word_vectors[words]
  true_scores: Sum(centres * context_vectors[contexts], axis=1)
  noise_scores: Sum(centres[:, None] * context_vectors[negatives], axis=2)
  loss: Mean(Softplus(-true_scores) + Sum(Softplus(noise_scores), axis=1))
outputs:
  loss: float32
  negatives: int64[batch, k]
examples:
  # Only word 1 can be drawn, and every score is 0, so the loss is 3 log 2.
  - given:
      words: [0]
      contexts: [0]
      word_vectors: [[1., 0.], [0., 1.]]
      context_vectors: [[0., 1.], [0., 2.]]
      frequencies: [0., 9.]
      seed: 1
      k: 2
    expect: {loss: 2.0794415, negatives: [[1, 1]]}
