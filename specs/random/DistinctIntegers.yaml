op: DistinctIntegers
doc: |
  Draws distinct integers evenly from 0 to `n - 1`: the first of a random permutation. Its time and memory depend on
  the number of draws, and not on `n`. Choice and Permutation are written with it.
types:
  N: [int64, int32]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  n:
    type: N
    doc: One above the highest value.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, which is a scalar by default.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
outputs:
  y: int64[*sample_shape(size)]
require:
  enough_items:
    check: n >= prod(sample_shape(size))
    message: n is {n}, but each draw needs an integer of its own
examples:
  - given: {n: 8, size: 3, seed: [1, 2]}
    expect: {y: [4, 2, 1]}
  - given: {n: 2, size: 3, seed: [1, 2]}
    fails: enough_items
