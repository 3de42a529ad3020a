op: DenseBincount
doc: As Bincount, but each row of a matrix is counted on its own.
types:
  Index: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  Size: [int32, int64, int8, int16, uint8, uint16, uint32, uint64]
  T:
    dtypes: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64]
    default: int64
inputs:
  input:
    type: Index[*dims]
    doc: The values to count, as a scalar, a vector or a matrix.
  size:
    type: Size
    doc: The number of bins. Values from `size` up are dropped.
  weights:
    type: T[...]
    optional: true
    doc: In the shape of `input`. If empty, each value weighs 1; if left out, the counts are also int64.
attrs:
  binary_output:
    type: bool
    default: false
    doc: Gives 1 for each value that occurs, whatever its count or weight.
outputs:
  y:
    type: T[*dims[:-1], size]
    doc: The total of each bin, for each row.
require:
  at_most_a_matrix:
    check: len(dims) <= 2
    message: input may have at most two axes; Reshape it to [rows, values]
  size_not_negative:
    check: size >= 0
    message: size is the number of bins, so it must not be negative
  one_weight_per_value:
    check: weights == null or prod(shape(weights)) == 0 or shape(weights) == dims
    message: weights must have the shape of input, or be empty
raises:
  index_out_of_range: "{where} is {found}, but values to count must not be negative"
  overflow: "the weight for {where} makes bin {found} overflow; Cast the weights to a wider dtype"
  count_overflow: "a count of {detail} does not fit the dtype of the empty weights; leave them out to count in int64"
examples:
  - given: {input: [[1, 1, 2], [0, 2, 9]], size: 3}
    expect: {y: [[0, 2, 1], [1, 0, 1]]}
  - given: {input: [1, 1, 2], size: 3, binary_output: true}
    expect: {y: [0, 1, 1]}
  - given: {input: [[[1]]], size: 3}
    fails: at_most_a_matrix
