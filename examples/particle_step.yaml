graph: particle_step
doc: "One step of particle_filter.yaml: move the particles, weigh them by the observation, and resample."
inputs:
  cloud: float32[particles]
  observation: float32
  motion_noise: {type: float32, default: 0.5}
  sensor_noise: {type: float32, default: 1.0}
nodes:
  moved: cloud + motion_noise * Normal(size=particles)
  log_weights: -0.5 * Square((moved - observation) / sensor_noise)
  parents: StatelessMultinomial(log_weights[None], particles, output_dtype=int32)[0]
  resampled: moved[parents]
outputs:
  resampled: float32[particles]
examples:
  - given: {cloud: [-50., 1., 50.], observation: 0., motion_noise: 0., seed: 1}
    expect: {resampled: [1., 1., 1.]}
