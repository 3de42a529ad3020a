op: Pow
doc: >-
  Raises `x` to the power `y`. Signed overflow is an error; unsigned integers wrap. Floats are within 1 ulp (2 for
  float64), with the special cases of C's `pow`; squares and square roots are correctly rounded.
types:
  T: RealNumberType
inputs:
  x:
    type: T[...]
    doc: The base.
  y:
    type: T[...]
    doc: The exponent. It broadcasts with `x`.
outputs:
  y:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The powers.
raises:
  negative_exponent: "{where} is {found}, but integers cannot be raised to a negative power; Cast to a float first"
  overflow: >-
    {where} is {found}, and its power overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, floats_never_fail: true}
examples:
  - given: {x: [2, -3, 0], y: [10, 3, 0]}
    expect: {y: [1024, -27, 1]}
  - given: {x: [9.0, -2.0], y: [0.5, -3.0]}
    expect: {y: [3.0, -0.125]}
  - given: {x: 2, y: -1}
    fails: negative_exponent
  - given: {x: 2, y: 31}
    fails: overflow
