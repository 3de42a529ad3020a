op: Square
doc: Multiplies each number by itself. Signed overflow is an error; unsigned integers wrap.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  x:
    type: T[*dims]
    doc: Numbers.
outputs:
  y:
    type: T[*dims]
    doc: Their squares.
raises:
  overflow: >-
    {where} is {found}, and its square overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true}
body:
  y: x * x
examples:
  - given: {x: [-3, 4]}
    expect: {y: [9, 16]}
  - given: {x: 65536}
    fails: overflow
