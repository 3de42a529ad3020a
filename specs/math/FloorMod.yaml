op: FloorMod
doc: >-
  Gives the remainder with the sign of `y`, as `x % y` does in a graph. As in TensorFlow, a float remainder of zero
  has the sign of `x`.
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
    doc: The remainders.
raises:
  division_by_zero: "{where} is 0, but integers cannot be divided by zero; Cast to a float to get inf or NaN"
traits: {elementwise: true, floats_never_fail: true}
examples:
  - given: {x: [7, -7, 7], y: [3, 3, -3]}
    expect: {y: [1, 2, -2]}
  - given: {x: [-0.5, 5.5], y: 2}
    expect: {y: [1.5, 1.5]}
  - given: {x: [1, 2], y: 0}
    fails: division_by_zero
