op: RightShift
doc: Shifts bits down, as `x >> y` does in a graph. That divides by 2 ** y and rounds down, however large `y` is.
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
  - given: {x: [[12], [-12]], y: [3, 40]}
    expect: {z: [[1, 0], [-2, -1]]}
  - given: {x: 1, y: -1}
    fails: negative_shift
