op: Permuted
doc: Shuffles each vector along an axis, independently of the others.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  Seed: [int32, int64]
inputs:
  x:
    type: T[*dims]
    doc: The tensor to shuffle.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  axis:
    type: int
    default: null
    doc: May be negative. With null, all the elements are shuffled together.
outputs:
  y: T[*dims]
require:
  bad_axis:
    check: axis == null or -len(dims) <= axis < len(dims)
    message: axis must be one of the axes of x
traits: {independent_axes: "0 if axis in [null, 0, -len(dims)] else 1", sliced: [x]}
examples:
  - given: {x: [[0, 1, 2, 3], [0, 1, 2, 3]], seed: [1, 2], axis: 1}
    expect: {y: [[0, 3, 2, 1], [3, 2, 0, 1]]}
  - given: {x: [0, 1], seed: [1, 2], axis: 1}
    fails: bad_axis
