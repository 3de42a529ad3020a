op: FoldIn
doc: >-
  Derives a new seed from a seed and a number, such as a loop's index. The result keeps 64 bits of the seed, and
  distinct numbers give distinct results. With int64 data it is that of `tf.random.fold_in`.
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
    doc: The seed's first StatelessRandomUniformFullInt draw, and then `data`, which in int32 is xored with its third.
require:
  one_batch_axis:
    check: len(batch) <= 1 and len(rows) <= 1
    message: seed must have the shape [2] or [batch, 2], and data must be a scalar or have the shape [batch]
traits:
  derives_seed: true
  batches_seeds: true
  independent_axes: max(len(batch), len(rows))
  sliced: [data, seed]
examples:
  - given: {seed: [1, 2], data: 7}
    expect: {y: [1105988140, -335576007]}
  - given: {seed: [[1, 2], [1, 2]], data: [7, 8]}
    expect: {y: [[1105988140, -335576007], [1105988140, -335576010]]}
  - given: {seed: [1, 2], data: [[7]]}
    fails: one_batch_axis
