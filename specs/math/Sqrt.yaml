op: Sqrt
doc: Takes the square root, correctly rounded.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Floats. A negative one gives NaN.
outputs:
  y:
    type: T[*dims]
    doc: The roots.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 2.25, 2.0]}
    expect: {y: [0.0, 1.5, 1.4142135]}
  - given: {x: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
