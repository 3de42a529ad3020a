op: Roll
doc: Shifts elements along axes, and brings those that leave at one end in at the other.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
  A: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: The elements.
  shift:
    type: I | I[count]
    doc: How far they move towards higher positions. May be negative.
  axis:
    type: A | A[count]
    doc: The axis of each shift, which may be negative. Shifts along the same axis add up.
outputs:
  y: T[*dims]
require:
  one_axis_per_shift:
    check: size(shift) == size(axis)
    message: shift and axis must have the same length
  bad_axis:
    check: all([-len(dims) <= a < len(dims) for a in flat(axis)])
    message: an axis is out of range
traits:
  independent_axes: min([len(dims), *[a % len(dims) for a in flat(axis)]])
  sliced: [input]
examples:
  - given: {input: [1, 2, 3, 4], shift: 1, axis: 0}
    expect: {y: [4, 1, 2, 3]}
  - given: {input: [[1, 2, 3], [4, 5, 6]], shift: [1, -1], axis: [0, -1]}
    expect: {y: [[5, 6, 4], [2, 3, 1]]}
  - given: {input: [1, 2], shift: 1, axis: 1}
    fails: bad_axis
