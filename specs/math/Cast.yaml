op: Cast
doc: >-
  Converts to another dtype. To an integer it truncates, and never wraps. To a float it rounds once, to nearest, and may
  overflow to inf. To bool, all but zero is true.
types:
  T: [bool, RealNumberType]
inputs:
  x:
    type: T[*dims]
    doc: The values.
attrs:
  DstT:
    type: dtype
    choices: [bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64]
    doc: The dtype to convert to.
outputs:
  y:
    type: DstT[*dims]
    doc: The converted values.
raises:
  out_of_range: "{where} is {found}, which {DstT} cannot hold; use a wider dtype, or clamp with Minimum and Maximum"
traits: {elementwise: true, keeps_values: true, floats_never_fail: true}
examples:
  - given: {x: [1.9, -1.9], DstT: int32}
    expect: {y: [1, -1]}
  - given: {x: [true, false], DstT: float32}
    expect: {y: [1.0, 0.0]}
  - given: {x: [255, 256], DstT: uint8}
    fails: out_of_range
