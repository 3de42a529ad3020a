op: BroadcastTo
doc: Broadcasts a tensor to a shape, as NumPy does.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  I: [int32, int64]
inputs:
  input:
    type: T[*dims]
    doc: Counted from the last axis, each size must be that of the result, or 1.
  shape:
    type: I[rank]
    doc: The shape of the result.
outputs:
  y: T[*shape]
require:
  shape_not_negative:
    check: all([n >= 0 for n in shape])
    message: sizes must be at least 0
  input_broadcasts:
    check: len(dims) <= rank and all([dims[a] in [1, shape[a]] for a in range(-len(dims), 0)])
    message: a tensor of shape {dims} does not broadcast to {shape}
traits: {independent_axes: all, broadcast: [input]}
examples:
  - given: {input: [[1], [2]], shape: [1, 2, 3]}
    expect: {y: [[[1, 1, 1], [2, 2, 2]]]}
  - given: {input: [1, 2], shape: [2, 1]}
    fails: input_broadcasts
