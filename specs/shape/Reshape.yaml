op: Reshape
doc: Gives the same elements, in row-major order, another shape.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  tensor:
    type: T[*dims]
    doc: The elements.
  shape:
    type: I[rank]
    doc: >-
      One size may be -1, and is then worked out from the others. If another is 0, it is worked out as if the zeros in
      both shapes were ones.
outputs:
  y: >-
    T[*[n if n != -1
        else prod(dims) // -prod(shape) if prod(shape) != 0
        else prod([max(d, 1) for d in dims]) // prod([max(d, 1) for d in shape])
        for n in shape]]
require:
  shape_not_negative:
    check: all([n >= -1 for n in shape])
    message: sizes must be at least 0, or -1 for one that is to be worked out
  one_unknown_size:
    check: sum([min(n, 0) for n in shape]) >= -1
    message: only one size may be -1
  same_size:
    check: prod(dims) % -prod(shape) == 0 if prod(shape) < 0 else prod(dims) == prod(shape)
    message: a tensor of shape {dims} cannot take the shape {shape}, since the number of elements would change
traits:
  keeps_values: true
  independent_axes: leading([shape[a] == dims[a] for a in range(min(rank, len(dims)))])
  sliced: [tensor]
examples:
  - given: {tensor: [1, 2, 3, 4, 5, 6], shape: [2, -1]}
    expect: {y: [[1, 2, 3], [4, 5, 6]]}
  - given: {tensor: [[7]], shape: []}
    expect: {y: 7}
  - given: {tensor: [1, 2, 3], shape: [2, -1]}
    fails: same_size
  - given: {tensor: [1, 2], shape: [-1, -1]}
    fails: one_unknown_size
