op: IsInf
doc: Is true where a float is inf or -inf.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: integers are always finite
inputs:
  x:
    type: T[*dims]
    doc: Floats.
outputs:
  y:
    type: bool[*dims]
    doc: The mask.
traits: {elementwise: true}
body:
  y: Abs(x) == inf
examples:
  - given: {x: [1.0, -.inf, .nan]}
    expect: {y: [false, true, false]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
