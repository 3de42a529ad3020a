graph: adaptive_particle_filter
doc: >
  As particle_filter.yaml, but the particles keep their weights, and are resampled only when the effective sample size
  falls below a share of their number. A step that does not resample does not pay for it.
inputs:
  observations: float32[steps]
  particles: {type: int32, default: 10000}
  motion_noise: {type: float32, default: 0.5}
  sensor_noise: {type: float32, default: 1.0}
  least_share: {type: float32, default: 0.5}
nodes:
  track:
    repeat: steps
    index: t
    carry:
      cloud: Normal(size=particles)
      log_weights: Fill([particles], 0.)
    nodes:
      moved: cloud + motion_noise * Normal(size=particles)
      scores: log_weights - 0.5 * Square((moved - observations[t]) / sensor_noise)
      weights: Softmax(scores)
      estimate: Sum(weights * moved)
      resampled: 1 / Sum(weights * weights) < least_share * float32(particles)
    next:
      cloud: Choice(moved, particles, p=weights) if resampled else moved
      log_weights: ZerosLike(scores) if resampled else scores
    collect: [estimate, resampled]
outputs:
  estimates: {from: track.estimate}
  resampled: {from: track.resampled}
examples:
  # A Kalman filter gives these exactly; the particles come close.
  - given: {observations: [1., 2., 3.], particles: 100000, seed: 1}
    expect: {estimates: [0.5556, 1.2, 1.9385]}
    tolerance: 0.02
