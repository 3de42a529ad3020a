graph: bootstrap
doc: A percentile bootstrap confidence interval for the mean. The resamples are averaged as they are drawn, not stored.
inputs:
  data: float32[n]
  seed: int64[2]
  resamples: {type: int32, default: 2000}
  confidence: {type: float32, default: 0.95}
nodes:
  picks: StatelessRandomUniformInt([resamples, n], seed, minval=0, maxval=n)
  means: Mean(data[picks], axis=1)
  tail: Cast(Cast(resamples, DstT=float32) * (1 - confidence) / 2, DstT=int32)
  interval: GatherV2(Sort(means), [tail, resamples - 1 - tail], axis=0)
outputs:
  means: float32[resamples]
  interval: float32[2]
examples:
  # Each extreme mean comes up once in 27 resamples, which is more than a tail of 2.5%.
  - given: {data: [1., 2., 3.], seed: [1, 2]}
    expect: {interval: [1., 3.]}
