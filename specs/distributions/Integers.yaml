op: Integers
doc: Draws integers evenly from `low` up to, but not including, `high`. Each element may have bounds of its own.
types:
  Low: [int64, uint64, int32, uint32, int16, uint16, int8, uint8]
  High: [int64, uint64, int32, uint32, int16, uint16, int8, uint8]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  low:
    type: Low[...]
    doc: The lowest value. Without `high` it stands for that, and the lowest value is 0.
  high:
    type: High[...]
    optional: true
    doc: One above the highest value.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result, with which the bounds broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  dtype:
    type: dtype
    default: int64
    choices: [int64, uint64, int32, uint32, int16, uint16, int8, uint8, bool]
    doc: It must hold the whole range, and does not change the draws.
  endpoint:
    type: bool
    default: false
    doc: Makes `high` the highest value.
outputs:
  y: dtype[*sample_shape(size, low, high)]
raises:
  bad_parameter: "{where} is {found}, but the range must not be empty, and {dtype} must hold all of it"
traits: {independent_axes: all, broadcast: [low, high], batches_seeds: true}
examples:
  - given: {low: 10, size: 4, seed: [1, 2]}
    expect: {y: [2, 4, 9, 0]}
  - given: {low: [0, 100, -5], high: [9, 109, -5], seed: [1, 2], endpoint: true, dtype: int8}
    expect: {y: [2, 104, -5]}
  - given: {low: [0, 3], high: 3, seed: [1, 2]}
    fails: bad_parameter
