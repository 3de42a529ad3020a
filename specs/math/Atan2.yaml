op: Atan2
doc: Gives the angle of the point (x, y), within 3 ulp, and the same on every machine. Zeros and infinities are as in C.
types:
  T:
    dtypes: [float32, float64, float16, bfloat16]
    hint: Cast it to a float first
inputs:
  y:
    type: T[...]
    doc: The points' heights.
  x:
    type: T[...]
    doc: Their first coordinates. They broadcast with `y`.
outputs:
  z:
    type: T[*broadcast(shape(y), shape(x))]
    doc: Angles from -pi to pi.
traits: {elementwise: true}
examples:
  - given: {y: [1.0, -1.0, 0.0], x: [1.0, 0.0, -1.0]}
    expect: {z: [0.7853982, -1.5707964, 3.1415927]}
  - given: {y: int32(1), x: 1}
    fails: dtype_not_allowed
