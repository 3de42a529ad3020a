op: Sign
doc: Gives -1, 0 or 1 for a number below, at or above zero. NaN stays NaN.
types:
  T: RealNumberType
inputs:
  x:
    type: T[*dims]
    doc: Real numbers.
outputs:
  y:
    type: T[*dims]
    doc: Their signs.
traits: {elementwise: true}
examples:
  - given: {x: [-2.5, 0.0, 7.0]}
    expect: {y: [-1.0, 0.0, 1.0]}
  - given: {x: "bool([true])"}
    fails: dtype_not_allowed
