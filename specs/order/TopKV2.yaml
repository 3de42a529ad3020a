op: TopKV2
doc: >-
  Finds the k highest elements of each row, highest first. The lower index wins a tie, -0 ties with 0, and NaN ranks
  highest.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  K: [int32, int64]
inputs:
  input: T[*batch, n]
  k:
    type: K
    doc: How many to keep from the last axis.
attrs:
  sorted:
    type: bool
    default: true
    doc: Has no effect, as the k elements always come in order.
  index_type:
    type: dtype
    default: int32
    choices: [int16, int32, int64]
    doc: The dtype of the indices.
outputs:
  values: T[*batch, k]
  indices: index_type[*batch, k]
require:
  k_in_range:
    check: 0 <= k <= n
    message: k is {k}, but must be from 0 to the size of the last axis, {n}
  indices_fit:
    check: n == 0 or holds(index_type, n - 1)
    message: rows of {n} elements are too long for indices in {index_type}; use index_type=int64
traits: {independent_axes: len(batch), sliced: [input]}
examples:
  - given: {input: [[1.0, 4.0, 2.0, 4.0], [0.0, -1.0, 5.0, 3.0]], k: 2}
    expect: {values: [[4.0, 4.0], [5.0, 3.0]], indices: [[1, 3], [2, 3]]}
  - given: {input: [1, 2], k: 3}
    fails: k_in_range
