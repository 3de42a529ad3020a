op: Greater
doc: Compares, as `x > y` does in a graph. With a NaN the result is false.
types:
  T: RealNumberType
inputs:
  x:
    type: T[...]
    doc: The left side.
  y:
    type: T[...]
    doc: The right side. It broadcasts with `x`.
outputs:
  y:
    type: bool[*broadcast(shape(x), shape(y))]
    doc: Where the comparison holds.
traits: {elementwise: true}
body:
  y: y < x
examples:
  - given: {x: [1, 2, 3], y: 2}
    expect: {y: [false, false, true]}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
