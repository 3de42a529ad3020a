op: Ceil
doc: Rounds up to a whole number.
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
  - given: {x: [1.5, -1.5, 2.0]}
    expect: {y: [2.0, -1.0, 2.0]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
