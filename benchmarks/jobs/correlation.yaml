doc: A paired bootstrap of a correlation.
inputs: {x: "float32[n]", y: "float32[n]", resamples: int32}
nodes:
  picks: StatelessRandomUniformInt([resamples, n], minval=0, maxval=n)
  a: x[picks] - Mean(x[picks], 1, keep_dims=true)
  b: y[picks] - Mean(y[picks], 1, keep_dims=true)
  r: Sum(a * b, 1) / Sqrt(Sum(a * a, 1) * Sum(b * b, 1))
outputs: [r]
