op: AddV2
doc: Adds, as `x + y` does in a graph. Integers wrap.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  x:
    type: T[...]
    doc: The first term.
  y:
    type: T[...]
    doc: The second term. It broadcasts with `x`.
outputs:
  y:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The sums.
traits: {elementwise: true, value: x + y}
examples:
  - given: {x: [[10], [20]], y: [1, 2, 3]}
    expect: {y: [[11, 12, 13], [21, 22, 23]]}
  - given: {x: {dtype: int8, value: 127}, y: 1}
    expect: {y: -128}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
