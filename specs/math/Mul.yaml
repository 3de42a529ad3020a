op: Mul
doc: >-
  Multiplies, as `x * y` does in a graph. Signed overflow is an error; unsigned integers wrap. A complex product rounds
  each of its four terms, on every machine, so its last bits may differ from those of libraries that use FMA.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  x:
    type: T[...]
    doc: The first factor.
  y:
    type: T[...]
    doc: The second factor. It broadcasts with `x`.
outputs:
  y:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The products.
raises:
  overflow: >-
    {where} is {found}, and its product overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, value: x * y, floats_never_fail: true}
examples:
  - given: {x: [[1, 2], [3, 4]], y: [[10], [-1]]}
    expect: {y: [[10, 20], [-3, -4]]}
  - given: {x: [1, 2], y: [1, 2, 3]}
    fails: shape_mismatch
  - given: {x: 65536, y: 32768}
    fails: overflow
