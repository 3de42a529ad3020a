op: Floor
doc: Rounds down to a whole number.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: integers are whole already
inputs:
  x:
    type: T[*dims]
    doc: Floats.
outputs:
  y:
    type: T[*dims]
    doc: Whole numbers, still as floats.
traits: {elementwise: true}
examples:
  - given: {x: [1.5, -1.5, 2.0]}
    expect: {y: [1.0, -2.0, 2.0]}
  - given: {x: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
