op: Minimum
doc: Takes the lesser of each pair. NaN propagates, and -0 counts as less than +0.
types:
  T: RealNumberType
inputs:
  x:
    type: T[...]
    doc: One side.
  y:
    type: T[...]
    doc: The other side. It broadcasts with `x`.
outputs:
  y:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The lesser values.
traits: {elementwise: true}
examples:
  - given: {x: [1, 5, -2], y: 3}
    expect: {y: [1, 3, -2]}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
