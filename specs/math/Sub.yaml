op: Sub
doc: Subtracts, as `x - y` does in a graph. Signed overflow is an error; unsigned integers wrap.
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
raises:
  overflow: >-
    {where} is {found}, and its difference overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, value: x - y, floats_never_fail: true}
examples:
  - given: {x: [1.5, 4.0], y: 2}
    expect: {y: [-0.5, 2.0]}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
  - given: {x: int8(-128), y: 1}
    fails: overflow
