op: Neg
doc: Negates, as `-x` does in a graph. Integers wrap.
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
traits: {elementwise: true, value: -x}
examples:
  - given: {x: [1, -2, 0]}
    expect: {y: [-1, 2, 0]}
  - given: {x: {dtype: bool, value: [true]}}
    fails: dtype_not_allowed
