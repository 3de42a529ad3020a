op: Choice
doc: Draws slices of a tensor along an axis, or integers below a number, with or without replacement.
types:
  T: [float32, float64, float16, bfloat16, int32, int64, int8, int16, uint8, uint16, uint32, uint64,
      complex64, complex128, bool]
  P: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
  Item: {dtypes: [BasicType, bool, bfloat16], open: true}
inputs:
  a:
    type: T[*dims]
    doc: The tensor to draw from, or a number `n`, which stands for 0 to `n - 1` in int64.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the draws, which takes the place of `axis`. By default there is one draw, and no axis.
  p:
    type: P[probabilities]
    optional: true
    doc: Each item's probability. They must add up to 1. By default they are equal.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  replace:
    type: bool
    default: true
    doc: With false, each draw is from the items that are left.
  axis:
    type: int
    default: 0
    doc: May be negative.
  shuffle:
    type: bool
    default: true
    doc: Has no effect, as draws without replacement come in a random order at no cost.
let:
  count: a if dims == [] else dims[axis]
  draws: sample_shape(size)
outputs:
  y: Item[*dims[:axis], *draws, *dims[axis:][1:]]
require:
  bad_axis:
    check: dims == [] or -len(dims) <= axis < len(dims)
    message: axis must be one of the axes of a
  count_is_integer:
    check: dims != [] or T in [int32, int64]
    message: a scalar a counts the items, so it must be an int32 or an int64
  count_not_negative:
    check: count >= 0
    message: a scalar a counts the items, so it must not be negative
  probability_for_each_item:
    check: p == null or probabilities == count
    message: p must have one probability for each item of a
  enough_items:
    check: prod(draws) == 0 or count >= (1 if replace else prod(draws))
    message: a has too few items; without replacement, each draw needs its own
raises:
  bad_parameter: "{where} is {found}, but a probability must not be negative or NaN"
  sum_not_one: the probabilities in p must add up to 1; divide them by their sum
  too_few_classes: without replacement only {detail} can be drawn, as the other items have probability 0
body:
  even: Integers(count, size=size, seed=seed) if replace else DistinctIntegers(count, size, seed)
  picks: even if p == null else WeightedIntegers(p, size, seed, replace=replace)
  y: picks if dims == [] else GatherV2(a, picks, axis)
examples:
  - given: {a: [10., 20., 30.], size: 4, seed: [1, 2]}
    expect: {y: [10., 20., 30., 10.]}
  - given: {a: 8, size: [2, 2], seed: [1, 2], replace: false}
    expect: {y: [[4, 2], [1, 7]]}
  - given: {a: [10, 20, 30], size: 3, p: [0.8, 0.2, 0.], seed: [1, 2]}
    expect: {y: [10, 20, 10]}
  - given: {a: 2, p: [0.8, 0.3], seed: [1, 2]}
    fails: sum_not_one
  - given: {a: 2, size: 3, seed: [1, 2], replace: false}
    fails: enough_items
