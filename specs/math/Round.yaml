op: Round
doc: Rounds to the nearest whole number, and a tie to the even one.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: integers are whole already
inputs:
  x:
    type: T[*dims]
    doc: Real numbers.
outputs:
  y:
    type: T[*dims]
    doc: The whole numbers.
traits: {elementwise: true}
examples:
  - given: {x: [0.5, 1.5, 2.5, -2.6]}
    expect: {y: [0.0, 2.0, 2.0, -3.0]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
