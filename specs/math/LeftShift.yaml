op: LeftShift
doc: >-
  Shifts bits up, as `x << y` does in a graph. Those that pass the top are lost, so a shift by the dtype's width or more
  gives 0.
types:
  T:
    dtypes: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    hint: Bitcast gives a float's bits
inputs:
  x:
    type: T[...]
    doc: Integers.
  y:
    type: T[...]
    doc: The numbers of places. They broadcast with `x`.
outputs:
  z:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The shifted integers.
raises:
  negative_shift: "{where} is {found}, but a shift must not be negative; shift the other way"
traits: {elementwise: true}
examples:
  - given: {x: 3, y: [1, 31, 32]}
    expect: {z: [6, -2147483648, 0]}
  - given: {x: 1, y: -1}
    fails: negative_shift
