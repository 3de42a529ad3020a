op: Sub
doc: Subtracts, as `x - y` does in a graph. Integers wrap.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  x:
    type: T[...]
    doc: What is subtracted from.
  y:
    type: T[...]
    doc: What is subtracted. It broadcasts with `x`.
outputs:
  y:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The differences.
traits: {elementwise: true, value: x - y}
examples:
  - given: {x: [1.5, 4.0], y: 2}
    expect: {y: [-0.5, 2.0]}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
