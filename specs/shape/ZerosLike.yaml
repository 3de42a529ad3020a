op: ZerosLike
doc: Makes a tensor of zeros, with the shape and dtype of another.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  x:
    type: T[*dims]
    doc: Its elements are not read.
outputs:
  y: T[*dims]
body:
  y: Fill(dims, false if T == bool else T(0))
examples:
  - given: {x: [[1.5], [.nan]]}
    expect: {y: [[0.0], [0.0]]}
