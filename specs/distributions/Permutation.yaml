op: Permutation
doc: Puts a tensor's slices along an axis, or the integers below a number, in a random order.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  Seed: [int32, int64]
  Item: {dtypes: [BasicType, bool, bfloat16], open: true}
inputs:
  x:
    type: T[*dims]
    doc: The tensor to shuffle, or a number `n`, which stands for 0 to `n - 1` in int64.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  axis:
    type: int
    default: 0
    doc: May be negative.
let:
  count: x if dims == [] else dims[axis]
outputs:
  y: Item[*([count] if dims == [] else dims)]
require:
  bad_axis:
    check: dims == [] or -len(dims) <= axis < len(dims)
    message: axis must be one of the axes of x
  count_is_integer:
    check: dims != [] or T in [int32, int64]
    message: a scalar x counts the items, so it must be an int32 or an int64
  count_not_negative:
    check: count >= 0
    message: a scalar x counts the items, so it must not be negative
body:
  order: DistinctIntegers(count, count, seed)
  y: order if dims == [] else Permuted(x, seed) if len(dims) == 1 else GatherV2(x, order, axis)
examples:
  - given: {x: 8, seed: [1, 2]}
    expect: {y: [4, 2, 1, 7, 3, 6, 0, 5]}
  - given: {x: [[0., 1., 2.], [3., 4., 5.]], seed: [1, 2], axis: 1}
    expect: {y: [[1., 2., 0.], [4., 5., 3.]]}
  - given: {x: -1, seed: [1, 2]}
    fails: count_not_negative
