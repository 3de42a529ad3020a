op: LowerBound
doc: >-
  Finds, for each value, the first entry in its row of sorted_inputs that is not below it, or the row's length if
  there is none. This is NumPy's searchsorted with side="left".
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  sorted_inputs:
    type: T[*batch, n]
    doc: Rows in ascending order, with any NaN last, as Sort gives them. That is not checked, as a search reads few entries.
  values:
    type: T[*batch, queries]
    doc: In any order. NaN ranks highest.
attrs:
  out_type:
    type: dtype
    default: int32
    choices: [int32, int64]
    doc: The dtype of the positions.
outputs:
  y: out_type[*batch, queries]
require:
  positions_fit:
    check: holds(out_type, n)
    message: rows of {n} entries are too long for positions in {out_type}; use out_type=int64
traits: {independent_axes: len(batch), sliced: [sorted_inputs, values]}
examples:
  - given: {sorted_inputs: [[0, 3, 9, 9, 10], [1, 2, 3, 4, 5]], values: [[2, 4, 9], [0, 2, 6]]}
    expect: {y: [[1, 2, 2], [0, 1, 5]]}
  - given: {sorted_inputs: [0.25, 0.5, 1.0], values: [0.7, 0.1], out_type: int64}
    expect: {y: [2, 0]}
