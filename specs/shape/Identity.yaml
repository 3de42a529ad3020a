op: Identity
doc: Gives its input.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  input:
    type: T[*dims]
    doc: The elements.
outputs:
  y: T[*dims]
body: {y: input}
examples:
  - given: {input: [1, 2]}
    expect: {y: [1, 2]}
