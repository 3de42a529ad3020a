op: UniqueWithCounts
doc: Finds the distinct elements of a vector as Unique does, and counts them.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64, bool]
inputs:
  x: T[n]
attrs:
  out_idx:
    type: dtype
    default: int32
    choices: [int32, int64]
    doc: The dtype of the positions and counts.
outputs:
  y: T[_]
  idx:
    type: out_idx[n]
    doc: The position in y of each element of x.
  count:
    type: out_idx[_]
    doc: How often each element of y appears in x.
require:
  positions_fit:
    check: holds(out_idx, n)
    message: "{n} elements are too many for {out_idx}; use out_idx=int64"
examples:
  - given: {x: [4, 1, 4, 4, 2, 1]}
    expect: {y: [4, 1, 2], idx: [0, 1, 0, 0, 2, 1], count: [3, 2, 1]}
