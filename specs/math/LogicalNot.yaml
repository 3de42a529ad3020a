op: LogicalNot
doc: Inverts a mask.
inputs:
  x:
    type: bool[*dims]
    doc: The mask.
outputs:
  y:
    type: bool[*dims]
    doc: True where `x` is false.
traits: {elementwise: true}
examples:
  - given: {x: [true, false]}
    expect: {y: [false, true]}
  - given: {x: {dtype: float32, value: [1]}}
    fails: dtype_not_allowed
