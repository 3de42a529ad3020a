graph: bag_of_words
doc: >
  Classifies documents by their word counts and tallies a confusion matrix, with a row for each true label.
  Pad the documents with any token beyond the vocabulary.
inputs:
  tokens: int32[documents, length]
  labels: int32[documents]
  weights: float32[vocabulary, classes]
nodes:
  counts: DenseBincount(tokens, vocabulary)
  predicted: ArgMax(float32(counts) @ weights, 1)
  confusion: UnsortedSegmentSum(OneHot(predicted, classes, 1, 0), labels, classes)
outputs:
  confusion: int32[classes, classes]
examples:
  - given:
      tokens: [[0, 0, 1], [1, 2, 9], [2, 0, 0]]
      labels: [0, 1, 1]
      weights: [[1., 0.], [0., 1.], [0., 1.]]
    expect: {confusion: [[1, 0], [1, 1]]}
