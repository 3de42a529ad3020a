op: Log
doc: Takes the natural logarithm, within 1 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Floats. Zero gives -inf, and a negative one NaN.
outputs:
  y:
    type: T[*dims]
    doc: The logarithms.
traits: {elementwise: true}
examples:
  - given: {x: [1.0, 10.0, 0.0]}
    expect: {y: [0.0, 2.3025851, -.inf]}
  - given: {x: {dtype: int32, value: [1]}}
    fails: dtype_not_allowed
