op: BitwiseAnd
doc: Keeps the bits that are set in both, as `x & y` does in a graph.
types:
  T:
    dtypes: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    hint: for bools, use LogicalAnd
inputs:
  x:
    type: T[...]
    doc: Integers.
  y:
    type: T[...]
    doc: Other integers. They broadcast with `x`.
outputs:
  z:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The combined bits.
traits: {elementwise: true}
examples:
  - given: {x: [12, -1], y: 10}
    expect: {z: [8, 10]}
  - given: {x: float32(1), y: 1}
    fails: dtype_not_allowed
