op: FloorDiv
doc: >-
  Divides and rounds down, as `x // y` does in a graph. For floats it is the exact quotient that is floored, as in
  Python, so it agrees with FloorMod.
types:
  T: RealNumberType
inputs:
  x:
    type: T[...]
    doc: The dividend.
  y:
    type: T[...]
    doc: The divisor. It broadcasts with `x`.
outputs:
  y:
    type: T[*broadcast(shape(x), shape(y))]
    doc: The floored quotients.
raises:
  division_by_zero: "{where} is 0, but integers cannot be divided by zero; Cast to a float to get inf or NaN"
  overflow: >-
    {where} is {found}, and its quotient overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {elementwise: true, floats_never_fail: true}
examples:
  - given: {x: [7, -7, 7], y: [2, 2, -2]}
    expect: {y: [3, -4, -4]}
  - given: {x: 1.0, y: 0.1}
    expect: {y: 9.0}
  - given: {x: [1, 2], y: [1, 0]}
    fails: division_by_zero
  - given: {x: int8(-128), y: -1}
    fails: overflow
