op: Where
doc: >-
  Lists the coordinates of the elements that are true or not zero, in row-major order. This is NumPy's argwhere; to
  choose between two values by a condition, use SelectV2.
types:
  T: [bool, float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
inputs:
  condition: T[*dims]
outputs:
  index: int64[_, len(dims)]
examples:
  - given: {condition: [[true, false], [true, true]]}
    expect: {index: [[0, 0], [1, 0], [1, 1]]}
  - given: {condition: [0.0, 2.5, 0.0, -1.0]}
    expect: {index: [[1], [3]]}
