graph: bootstrap_median
doc: The standard error of a median, and a 95% interval for it, by the bootstrap.
inputs:
  data: float64[n]
  resamples: {type: int32, default: 2000}
nodes:
  medians: Median(Choice(data, [resamples, n]), axis=1)
  error: Std(medians, ddof=1)
  interval: Quantile(medians, [0.025, 0.975])
outputs:
  error: float64
  interval: float64[2]
examples:
  # Each extreme is the median of 7 resamples in 27.
  - given: {data: [1., 2., 30.], seed: 1}
    expect: {interval: [1., 30.]}
