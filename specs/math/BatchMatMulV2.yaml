op: BatchMatMulV2
doc: >-
  Multiplies the matrices on the last two axes, and broadcasts the axes before them.
  The arithmetic is NumPy's, so a float result's last bits depend on the machine. Integers are exact, or an error.
  16-bit floats are multiplied in float32 and rounded once.
types:
  T: [float32, float64, float16, bfloat16, int32, int64]
inputs:
  x:
    type: T[*x_batch, x_rows, x_columns]
    doc: The left factor.
  y:
    type: T[*y_batch, y_rows, y_columns]
    doc: The right factor.
attrs:
  adj_x:
    type: bool
    default: false
    doc: Transposes the matrices of `x` first.
  adj_y:
    type: bool
    default: false
    doc: Transposes the matrices of `y` first.
outputs:
  y: T[*broadcast(x_batch, y_batch), x_columns if adj_x else x_rows, y_rows if adj_y else y_columns]
require:
  inner_sizes_match:
    check: (x_rows if adj_x else x_columns) == (y_columns if adj_y else y_rows)
    message: x needs as many columns as y has rows, after adj_x and adj_y are applied
raises:
  overflow: "element {row} of the product, counted row by row, does not fit {T}; use a wider dtype"
traits:
  independent_axes: len(x_batch) if x_batch == y_batch else 0
  sliced: [x, y]
examples:
  - given: {x: [[[1, 2]], [[3, 4]]], y: [[1], [10]]}
    expect: {y: [[[21]], [[43]]]}
  - given: {x: [[[1.0, 2.0]]], y: [[[3.0, 4.0]]], adj_y: true}
    expect: {y: [[[11.0]]]}
  - given: {x: [[[1, 2]]], y: [[[1, 2]]]}
    fails: inner_sizes_match
  - given: {x: [[65536]], y: [[32768]]}
    fails: overflow
