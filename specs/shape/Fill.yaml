op: Fill
doc: Makes a tensor that holds one value throughout.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  dims:
    type: I[rank]
    doc: The shape of the result.
  value:
    type: T
    doc: Every element. The result has its dtype.
outputs:
  y: T[*dims]
require:
  shape_not_negative:
    check: all([n >= 0 for n in dims])
    message: sizes must be at least 0
traits: {independent_axes: all}
examples:
  - given: {dims: [2, 3], value: 0.5}
    expect: {y: [[0.5, 0.5, 0.5], [0.5, 0.5, 0.5]]}
  - given: {dims: [-1], value: 0}
    fails: shape_not_negative
