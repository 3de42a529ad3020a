op: SparseReorder
doc: Sorts the entries of a sparse tensor into row-major order. Entries at one position keep their order.
types:
  Index: [int64, int32, int8, int16, uint8, uint16, uint32, uint64]
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  Size: [int32, int64]
inputs:
  input_indices:
    type: Index[n, rank]
    doc: The coordinates of each entry.
  input_values:
    type: T[n]
    doc: The value of each entry.
  input_shape:
    type: Size[rank]
    doc: The shape of the dense tensor.
outputs:
  output_indices: Index[n, rank]
  output_values: T[n]
require:
  shape_not_negative:
    check: all([size >= 0 for size in input_shape])
    message: the sizes in input_shape must not be negative
  too_many_axes:
    check: rank <= 64
    message: a shape has at most 64 axes
  shape_too_large:
    check: holds(int64, prod([max(size, 1) for size in input_shape]))
    message: input_shape has more positions than int64 can count
raises:
  index_out_of_range: "{where} is {found}, which is outside the shape {input_shape}"
body:
  order: ArgSort(RavelIndex(input_indices, input_shape))
  output_indices: input_indices[order]
  output_values: input_values[order]
examples:
  - given: {input_indices: [[1, 0], [0, 2], [0, 1]], input_values: [7.0, 8.0, 9.0], input_shape: [2, 3]}
    expect: {output_indices: [[0, 1], [0, 2], [1, 0]], output_values: [9.0, 8.0, 7.0]}
  - given: {input_indices: [[0, 3]], input_values: [7.0], input_shape: [2, 3]}
    fails: index_out_of_range
