op: FoldIn
doc: >-
  Derives a new seed from a seed and a number, such as a loop's index, with the bits of `tf.random.fold_in`.
  With int32 data only 32 bits of the seed survive, so split the seed before a loop and fold the index in last.
types:
  T: [int32, int64]
  Seed: [int32, int64]
inputs:
  seed:
    type: Seed[*batch, 2]
    doc: One seed, or one for each row.
  data:
    type: T[*rows]
    doc: One number, or one for each row. The result has its dtype.
outputs:
  y:
    type: T[*broadcast(batch, rows), 2]
    doc: The first StatelessRandomUniformFullInt draw from the seed, and then `data`.
require:
  one_batch_axis:
    check: len(batch) <= 1 and len(rows) <= 1
    message: seed must have the shape [2] or [batch, 2], and data must be a scalar or have the shape [batch]
traits: {derives_seed: true}
examples:
  - given: {seed: [1, 2], data: 7}
    expect: {y: [1105988140, 7]}
  - given: {seed: [[1, 2], [1, 2]], data: [7, 8]}
    expect: {y: [[1105988140, 7], [1105988140, 8]]}
  - given: {seed: [1, 2], data: [[7]]}
    fails: one_batch_axis
