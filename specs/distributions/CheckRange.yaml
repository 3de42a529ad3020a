op: CheckRange
doc: Gives its input, after checking that each element lies in an interval. Bodies check their parameters with it.
types:
  T: [float32, float64]
inputs:
  x: T[*dims]
attrs:
  name:
    type: string
    default: x
    doc: What the error calls the input.
  interval:
    type: string
    default: (-inf, inf)
    choices: ["(-inf, inf)", "[0, inf)", "(0, inf)", "[0, 1]", "(0, 1]"]
    doc: A round bracket leaves its end out. NaN is in none of them.
outputs:
  y: T[*dims]
raises:
  bad_parameter: "{name}{index} is {found}, but it must be in {interval}"
traits: {elementwise: true}
examples:
  - given: {x: [0., 2.], interval: "[0, inf)"}
    expect: {y: [0., 2.]}
  - given: {x: [0., 2.], interval: "(0, inf)"}
    fails: bad_parameter
