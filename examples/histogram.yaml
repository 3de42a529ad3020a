graph: histogram
doc: Draws 1,000 classes from each row of logits and counts how often each came up.
inputs:
  logits: float32[batch, classes]
  seed: int64[2]
  temperature: {type: float32, default: 1.0}
nodes:
  draws: StatelessMultinomial(logits / temperature, num_samples=1000, seed=seed, output_dtype=int32)
  counts: Bincount(draws, size=classes)
outputs:
  counts: int64[classes]
examples:
  - given: {logits: [[0., 1., 2.]], seed: [7, 17]}
    expect: {counts: [96, 238, 666]}
