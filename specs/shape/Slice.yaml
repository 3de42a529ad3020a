op: Slice
doc: Cuts a block out of a tensor.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: The tensor to cut from.
  begin:
    type: I[rank]
    doc: The block's first position on each axis. Negative ones do not wrap.
  size:
    type: I[rank]
    doc: The block's size on each axis, or -1 for all that remains.
outputs:
  y: T[*[dims[a] - begin[a] if size[a] == -1 else size[a] for a in range(rank)]]
require:
  one_entry_per_axis:
    check: rank == len(dims)
    message: begin and size need one entry for each axis of input
  begin_in_range:
    check: all([0 <= begin[a] <= dims[a] for a in range(rank)])
    message: begin must be from 0 to the size of its axis; negative positions do not wrap
  size_in_range:
    check: all([-1 <= size[a] <= dims[a] - begin[a] for a in range(rank)])
    message: the block must end inside input; a size of -1 takes all that remains
traits:
  independent_axes: leading([begin[a] == 0 and size[a] in [-1, dims[a]] for a in range(rank)])
  sliced: [input]
examples:
  - given: {input: [[1, 2, 3], [4, 5, 6]], begin: [0, 1], size: [-1, 1]}
    expect: {y: [[2], [5]]}
  - given: {input: [1, 2, 3], begin: [2], size: [2]}
    fails: size_in_range
  - given: {input: [1, 2, 3], begin: [-1], size: [1]}
    fails: begin_in_range
