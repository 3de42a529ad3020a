op: SparseToDense
doc: Builds a dense tensor from a list of positions and their values.
types:
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
inputs:
  sparse_indices:
    type: Index[*dims]
    doc: A matrix with one position in each row. For a vector output, a vector of positions or a scalar will do.
  output_shape:
    type: Size[rank]
    doc: The shape of the result.
  sparse_values:
    type: T[*value_dims]
    doc: A vector with a value for each position, or one scalar for all.
  default_value:
    type: T
    optional: true
    doc: The value everywhere else; zero if left out.
attrs:
  validate_indices:
    type: bool
    default: true
    doc: >-
      Requires the positions to be sorted and distinct. Without it any order works, and the last of several values
      for one position wins. Positions are always checked against the shape.
outputs:
  y:
    type: T[*output_shape]
    doc: The dense tensor.
require:
  at_most_a_matrix:
    check: len(dims) <= 2
    message: sparse_indices may have at most two axes; Reshape it to [entries, coordinates]
  shape_not_negative:
    check: all([n >= 0 for n in output_shape])
    message: the sizes in output_shape must not be negative
  one_coordinate_per_axis:
    check: rank >= 1 and rank == prod(dims[1:])
    message: output_shape needs at least one axis, and each row of sparse_indices one coordinate for each axis
  one_value_per_index:
    check: len(value_dims) == 0 or value_dims == [prod(dims[:1])]
    message: sparse_values must be a scalar, or a vector with one value for each row of sparse_indices
raises:
  index_out_of_range: "{where} is {found}, which is outside the output shape {output_shape}"
  unsorted_indices: >-
    the indices are unsorted: {where} is {found}, which belongs before sparse_indices[{detail}], {previous}; sort
    them, set validate_indices=false, or use ScatterNd
  repeated_index: >-
    an index is repeated: sparse_indices[{detail}] and {where} are both {found}; set validate_indices=false to keep
    the last value, or use ScatterNd to add them
examples:
  - given: {sparse_indices: [[0, 1], [1, 2]], output_shape: [2, 3], sparse_values: [5, 7], default_value: -1}
    expect: {y: [[-1, 5, -1], [-1, -1, 7]]}
  - given: {sparse_indices: [2, 0, 2], output_shape: [3], sparse_values: [1, 2, 3], validate_indices: false}
    expect: {y: [2, 0, 3]}
  - given: {sparse_indices: [3, 0], output_shape: [4], sparse_values: 1}
    fails: unsorted_indices
  - given: {sparse_indices: [2, 2], output_shape: [4], sparse_values: 1}
    fails: repeated_index
  - given: {sparse_indices: [[0, 4]], output_shape: [2, 3], sparse_values: 1}
    fails: index_out_of_range
