op: Neg
doc: Negates, as `-x` does in a graph. Signed overflow is an error; unsigned integers wrap.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  x:
    type: T[*dims]
    doc: Any numbers.
outputs:
  y:
    type: T[*dims]
    doc: Their negatives.
raises:
  overflow: >-
    {where} is {found}, and its negative overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, value: -x, floats_never_fail: true}
examples:
  - given: {x: [1, -2, 0]}
    expect: {y: [-1, 2, 0]}
  - given: {x: {dtype: bool, value: [true]}}
    fails: dtype_not_allowed
  - given: {x: int8(-128)}
    fails: overflow
