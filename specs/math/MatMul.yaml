op: MatMul
doc: >-
  Multiplies two matrices.
  The arithmetic is NumPy's, so a float result's last bits depend on the machine. Integers are exact, or an error.
  16-bit floats are multiplied in float32 and rounded once.
types:
  T: [float32, float64, float16, bfloat16, int32, int64]
inputs:
  a:
    type: T[a_rows, a_columns]
    doc: The left factor.
  b:
    type: T[b_rows, b_columns]
    doc: The right factor.
attrs:
  transpose_a:
    type: bool
    default: false
    doc: Transposes `a` first.
  transpose_b:
    type: bool
    default: false
    doc: Transposes `b` first.
outputs:
  y: T[a_columns if transpose_a else a_rows, b_rows if transpose_b else b_columns]
require:
  inner_sizes_match:
    check: (a_rows if transpose_a else a_columns) == (b_columns if transpose_b else b_rows)
    message: a needs as many columns as b has rows, after transpose_a and transpose_b are applied
raises:
  overflow: "element {row} of the product, counted row by row, does not fit {T}; use a wider dtype"
examples:
  - given: {a: [[1, 2], [3, 4]], b: [[1], [10]]}
    expect: {y: [[21], [43]]}
  - given: {a: [[1.0, 2.0], [3.0, 4.0]], b: [[1.0], [10.0]], transpose_a: true}
    expect: {y: [[31.0], [42.0]]}
  - given: {a: [[1, 2]], b: [[1, 2]]}
    fails: inner_sizes_match
  - given: {a: [[65536]], b: [[32768]]}
    fails: overflow
