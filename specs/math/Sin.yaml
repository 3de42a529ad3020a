op: Sin
doc: Takes the sine of an angle of any size, within 2 ulp, and the same on every machine.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  x:
    type: T[*dims]
    doc: Angles, in radians.
outputs:
  y:
    type: T[*dims]
    doc: Their sines.
traits: {elementwise: true}
examples:
  - given: {x: [0.0, 1.0, -1.5707964]}
    expect: {y: [0.0, 0.84147096, -1.0]}
  - given: {x: "int32([1])"}
    fails: dtype_not_allowed
