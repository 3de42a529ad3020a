op: RealDiv
doc: Divides floats, as `x / y` does in a graph. Division by zero gives an infinity or NaN.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast integers to a float first, or use // to floor the quotient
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
    doc: The quotients.
traits: {elementwise: true}
examples:
  - given: {x: [1.0, -3.0, 2.0], y: [4.0, 2.0, 0.0]}
    expect: {y: [0.25, -1.5, .inf]}
  - given: {x: {dtype: int32, value: 1}, y: 2}
    fails: dtype_not_allowed
