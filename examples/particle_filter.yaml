graph: particle_filter
doc: Tracks a random walk, which starts from a standard normal, through a sequence of noisy observations.
uses: {Step: particle_step.yaml}
inputs:
  observations: float32[steps]
  particles: {type: int32, default: 10000}
  motion_noise: {type: float32, default: 0.5}
  sensor_noise: {type: float32, default: 1.0}
nodes:
  track:
    repeat: steps
    index: t
    carry:
      cloud: Normal(size=particles)
    nodes:
      updated: Step(cloud, observations[t], motion_noise, sensor_noise)
      estimate: Mean(updated)
    next: {cloud: updated}
    collect: [estimate]
outputs:
  estimates: {from: track.estimate}
examples:
  # A Kalman filter gives these exactly; the particles come close.
  - given: {observations: [1., 2., 3.], seed: 1, particles: 100000}
    expect: {estimates: [0.5556, 1.2, 1.9385]}
    tolerance: 0.02
