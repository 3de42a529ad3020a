op: SquaredDifference
doc: Computes (x - y) ** 2. Signed overflow is an error; unsigned integers wrap.
types:
  T: RealNumberType
inputs:
  x:
    type: T[...]
    doc: Numbers.
  y:
    type: T[...]
    doc: What to subtract. It broadcasts with `x`.
outputs:
  z:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The squares.
raises:
  overflow: >-
    {where} is {found}, and its squared difference overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true}
body:
  difference: x - y
  z: difference * difference
examples:
  - given: {x: [1, 5], y: 2}
    expect: {z: [1, 9]}
  - given: {x: 65536, y: 0}
    fails: overflow
