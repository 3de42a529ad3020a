op: SelectV2
doc: Picks each element from `t` or `e`. The three inputs broadcast together.
types:
  T: [bool, RealNumberType, complex64, complex128]
inputs:
  condition:
    type: bool[...]
    doc: Which to pick.
  t:
    type: T[...]
    doc: Taken where `condition` is true.
  e:
    type: T[...]
    doc: Taken where it is false.
outputs:
  y:
    type: T[*broadcast(shape(condition), shape(t), shape(e))]
    doc: The picked elements.
traits: {elementwise: true}
examples:
  - given: {condition: [true, false], t: [[1.0, 2.0], [3.0, 4.0]], e: -.inf}
    expect: {y: [[1.0, -.inf], [3.0, -.inf]]}
  - given: {condition: [true, false], t: [1, 2, 3], e: 0}
    fails: shape_mismatch
