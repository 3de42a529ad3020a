op: BiasAdd
doc: Adds a bias to each channel. Signed overflow is an error; unsigned integers wrap.
types:
  T: [RealNumberType, complex64, complex128]
inputs:
  value:
    type: T[*dims]
    doc: A tensor of two axes or more.
  bias:
    type: T[channels]
    doc: One number for each channel.
attrs:
  data_format:
    type: string
    default: NHWC
    choices: [NHWC, NCHW]
    doc: The channels are on the last axis with NHWC, and on the second with NCHW.
let:
  axis: len(dims) - 1 if data_format == "NHWC" else 1
  column: "[channels, *[1 for _ in dims[axis + 1:]]]"
outputs:
  output:
    type: T[*dims]
    doc: The sums.
require:
  has_channels: len(dims) >= 2
  one_bias_for_each_channel: dims[axis] == channels
raises:
  overflow: >-
    {where} is {found}, and its sum overflows {T}; use a wider dtype, as in int64(0) or float64(x),
    or an unsigned one to wrap
traits: {independent_axes: axis, sliced: [value]}
body:
  output: value + bias if len(column) == 1 else value + Reshape(bias, column)
examples:
  - given: {value: [[1, 2], [3, 4]], bias: [10, 20]}
    expect: {output: [[11, 22], [13, 24]]}
  - given: {value: [[[1, 2], [3, 4]]], bias: [10, 20], data_format: NCHW}
    expect: {output: [[[11, 12], [23, 24]]]}
  - given: {value: [[1, 2]], bias: [10]}
    fails: one_bias_for_each_channel
