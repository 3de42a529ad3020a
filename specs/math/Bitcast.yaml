op: Bitcast
doc: >-
  Reads the same bytes as another dtype, as a hash does to wrap in unsigned integers. A narrower dtype adds a last axis
  for the parts of each element, in the machine's byte order, and a wider one takes that axis away.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  input:
    type: T[*dims]
    doc: The values.
attrs:
  type:
    type: dtype
    choices:
      [int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, complex64, complex128]
    doc: The dtype to read them as.
let:
  sizes: >-
    [1 if each in [int8, uint8] else 2 if each in [int16, uint16, float16, bfloat16]
    else 4 if each in [int32, uint32, float32] else 16 if each == complex128 else 8 for each in [T, type]]
  before: sizes[0]
  after: sizes[1]
  kept: dims[:-1] if after > before else dims
outputs:
  output:
    type: type[*kept, *([before // after] if after < before else [])]
    doc: The same bytes.
require:
  parts_make_one_element:
    check: after <= before or dims[-1:] == [after // before]
    message: the last axis must hold exactly the parts of one {type}
traits: {independent_axes: len(kept), sliced: [input]}
examples:
  - given: {input: [-1, 7], type: uint32}
    expect: {output: [4294967295, 7]}
  - given: {input: float32(1), type: int32}
    expect: {output: 1065353216}
  - given: {input: "int16([257, -1])", type: uint8}
    expect: {output: [[1, 1], [255, 255]]}
  - given: {input: "uint8([1, 2, 3])", type: uint32}
    fails: parts_make_one_element
