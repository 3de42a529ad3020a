op: Range
doc: Counts from start in steps of delta up to, but not including, limit.
types:
  T: [int32, int64, float32, float64]
inputs:
  start:
    type: T
    doc: The first element.
  limit:
    type: T
    doc: The end. With floats, rounding decides whether a step that lands on it is taken.
  delta:
    type: T
    doc: The step, which is negative to count down.
outputs:
  y:
    type: T[-((start - limit) // delta) if T in [int32, int64] else ceil(rounded(T, rounded(T, limit - start) / delta))]
    doc: Element i is `start + i * delta`, so rounding errors do not add up.
require:
  finite_range:
    check: all([-inf < x < inf for x in [start, limit, delta]])
    message: start, limit and delta must be finite
  delta_not_zero:
    check: delta != 0
    message: a step of 0 would never reach limit
  delta_leads_to_limit:
    check: start <= limit if delta > 0 else start >= limit
    message: delta must be positive to count up and negative to count down
traits: {independent_axes: all, distinct: true}
examples:
  - given: {start: 3, limit: 12, delta: 4}
    expect: {y: [3, 7, 11]}
  - given: {start: 1.0, limit: 0.0, delta: -0.25}
    expect: {y: [1.0, 0.75, 0.5, 0.25]}
  - given: {start: 0.0, limit: 0.3, delta: 0.1}
    expect: {y: [0.0, 0.1, 0.2]}
  - given: {start: 3, limit: 0, delta: 1}
    fails: delta_leads_to_limit
