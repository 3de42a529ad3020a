op: Abs
doc: Drops the sign. The lowest signed integer has no magnitude in its dtype, and is an error.
types:
  T: RealNumberType
inputs:
  x:
    type: T[*dims]
    doc: Real numbers.
outputs:
  y:
    type: T[*dims]
    doc: Their magnitudes.
raises:
  overflow: >-
    {where} is {found}, and its magnitude overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, floats_never_fail: true}
examples:
  - given: {x: [1.5, -2.0]}
    expect: {y: [1.5, 2.0]}
  - given: {x: {dtype: bool, value: [true]}}
    fails: dtype_not_allowed
  - given: {x: int8(-128)}
    fails: overflow
