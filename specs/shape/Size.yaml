op: Size
doc: Counts a tensor's elements.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  input:
    type: T[*dims]
    doc: Its elements are not read.
attrs:
  out_type:
    type: dtype
    default: int32
    choices: [int32, int64]
    doc: The dtype of the result.
outputs:
  y: out_type
require:
  size_fits:
    check: holds(out_type, prod(dims))
    message: the count is too large for {out_type}; set out_type to int64
body: {y: out_type(prod(dims))}
examples:
  - given: {input: [[1, 2, 3], [4, 5, 6]]}
    expect: {y: 6}
