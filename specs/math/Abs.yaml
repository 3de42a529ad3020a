op: Abs
doc: Drops the sign. The lowest integer wraps to itself.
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
traits: {elementwise: true}
examples:
  - given: {x: [1.5, -2.0]}
    expect: {y: [1.5, 2.0]}
  - given: {x: {dtype: bool, value: [true]}}
    fails: dtype_not_allowed
