graph: bootstrap
doc: A percentile bootstrap confidence interval for the mean. The resamples are averaged as they are drawn, not stored.
inputs:
  data: float32[n]
  resamples: {type: int32, default: 2000}
  confidence: {type: float64, default: 0.95}
nodes:
  picks: StatelessRandomUniformInt([resamples, n], minval=0, maxval=n)
  means: Mean(data[picks], axis=1)
  interval: Quantile(means, [1 - confidence, 1 + confidence] / 2)
outputs:
  means: float32[resamples]
  interval: float32[2]
examples:
  # Each extreme mean comes up once in 27 resamples, which is more than a tail of 2.5%.
  - given: {data: [1., 2., 3.], seed: 1}
    expect: {interval: [1., 3.]}
