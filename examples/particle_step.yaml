graph: particle_step
doc: "One step of particle_filter.yaml: move the particles, weigh them by the observation, and resample."
inputs:
  cloud: float32[particles]
  observation: float32
  motion_seed: int32[2]
  resampling_seed: int32[2]
  motion_noise: {type: float32, default: 0.5}
  sensor_noise: {type: float32, default: 1.0}
nodes:
  moved: cloud + motion_noise * StatelessRandomNormal([particles], motion_seed)
  miss: (moved - observation) / sensor_noise
  log_weights: Reshape(-0.5 * miss * miss, [1, particles])
  parents: StatelessMultinomial(log_weights, particles, resampling_seed, output_dtype=int32)
  resampled: moved[Reshape(parents, [particles])]
outputs:
  resampled: float32[particles]
examples:
  - given: {cloud: [-50., 1., 50.], observation: 0., motion_seed: [1, 2], resampling_seed: [3, 4], motion_noise: 0.}
    expect: {resampled: [1., 1., 1.]}
