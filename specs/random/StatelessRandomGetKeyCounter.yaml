op: StatelessRandomGetKeyCounter
doc: Scrambles a seed into the key and counter that the stateless ops derive from it.
types:
  Seed: [int32, int64]
inputs:
  seed:
    type: Seed[2]
    doc: Equal values give the same result in either dtype.
outputs:
  key:
    type: uint64[1]
    doc: For StatelessShuffle and the V2 ops.
  counter:
    type: uint64[2]
    doc: Its low half comes first, and is 0.
traits: {keeps_values: true, derives_seed: true}
examples:
  - given: {seed: [1, 2]}
    expect: {key: [10413732777507651514], counter: [0, 17830669156045600267]}
  - given: {seed: [1, 2, 3]}
    fails: shape_mismatch
