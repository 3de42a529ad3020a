op: Transpose
doc: Reorders the axes.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  x:
    type: T[*dims]
    doc: The elements.
  perm:
    type: I[rank]
    doc: For each axis of the result, the axis of `x` that it comes from, which may be negative.
outputs:
  y: T[*[dims[a] for a in perm]]
require:
  perm_has_every_axis:
    check: len(axes(perm, len(dims))) == len(dims)
    message: perm must name each axis of x once
traits:
  independent_axes: leading([perm[a] % rank == a for a in range(rank)])
  sliced: [x]
examples:
  - given: {x: [[1, 2, 3], [4, 5, 6]], perm: [1, 0]}
    expect: {y: [[1, 4], [2, 5], [3, 6]]}
  - given: {x: [[1, 2]], perm: [0]}
    fails: perm_has_every_axis
  - given: {x: [[1, 2]], perm: [0, 2]}
    fails: bad_axis
