op: Invert
doc: Flips every bit, as `~x` does in a graph.
types:
  T:
    dtypes: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    hint: for bools, use LogicalNot
inputs:
  x:
    type: T[*dims]
    doc: Integers.
outputs:
  y:
    type: T[*dims]
    doc: The flipped bits.
traits: {elementwise: true}
examples:
  - given: {x: [0, 5]}
    expect: {y: [-1, -6]}
  - given: {x: float32(1)}
    fails: dtype_not_allowed
