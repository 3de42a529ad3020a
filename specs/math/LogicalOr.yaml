op: LogicalOr
doc: Is true where either input is.
inputs:
  x:
    type: bool[...]
    doc: One mask.
  y:
    type: bool[...]
    doc: The other mask. It broadcasts with `x`.
outputs:
  y:
    type: bool[*broadcast(shape(x), shape(y))]
    doc: The combined mask.
traits: {elementwise: true}
examples:
  - given: {x: [[false], [true]], y: [false, true]}
    expect: {y: [[false, true], [true, true]]}
  - given: {x: [true, true], y: [true, true, true]}
    fails: shape_mismatch
