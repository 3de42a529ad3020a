op: Rsqrt
doc: Computes 1 / Sqrt(x), within 2 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Numbers from 0 up. Others give NaN.
outputs:
  y:
    type: T[*dims]
    doc: The reciprocals of their roots.
let: {Wide: float64 if T == float64 else float32}
traits: {elementwise: true}
body:
  y: T(1 / Sqrt(Wide(x)))
examples:
  - given: {x: [4.0, 0.0]}
    expect: {y: [0.5, .inf]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
