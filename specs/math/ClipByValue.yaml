op: ClipByValue
doc: Moves each number into a range. NaN propagates. Where the bounds cross, the lower one wins.
types:
  T: RealNumberType
inputs:
  t:
    type: T[...]
    doc: Numbers.
  clip_value_min:
    type: T[...]
    doc: The lower bound. The three inputs broadcast together.
  clip_value_max:
    type: T[...]
    doc: The upper bound.
outputs:
  output:
    type: T[*broadcast(shape(t), shape(clip_value_min), shape(clip_value_max))]
    doc: The clipped numbers.
traits: {elementwise: true}
body:
  output: Maximum(Minimum(t, clip_value_max), clip_value_min)
examples:
  - given: {t: [-5, 1, 9], clip_value_min: 0, clip_value_max: 3}
    expect: {output: [0, 1, 3]}
  - given: {t: [1, 2], clip_value_min: [0, 0, 0], clip_value_max: 3}
    fails: shape_mismatch
