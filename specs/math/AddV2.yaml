op: AddV2
doc: Adds, as `x + y` does in a graph. Signed overflow is an error; unsigned integers wrap.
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
raises:
  overflow: >-
    {where} is {found}, and its sum overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, value: x + y, floats_never_fail: true}
examples:
  - given: {x: [[10], [20]], y: [1, 2, 3]}
    expect: {y: [[11, 12, 13], [21, 22, 23]]}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
  - given: {x: int8(127), y: 1}
    fails: overflow
