op: MultivariateNormal
doc: Draws vectors from a normal distribution with this mean and covariance.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  mean:
    type: T[*means, n]
    doc: Finite.
  cov:
    type: T[*covariances, n, n]
    doc: >-
      Symmetric and positive semidefinite, to within 1e-8 (float32: 2e-4) of its largest variance.
  size:
    type: Size | Size[rank]
    optional: true
    doc: The shape of the result without its last axis, with which the leading axes of the parameters broadcast.
  seed:
    type: Seed[2]
    doc: Equal seeds give equal draws.
attrs:
  dtype:
    type: dtype
    default: T
    choices: [float32, float64]
    doc: The dtype of the result.
outputs:
  y: dtype[*sample_shape(size, means, covariances), n]
raises:
  bad_parameter: "{where} is {found}, but it must be finite"
  not_symmetric: "{where} is {found}, which differs from its mirror image, but cov must be symmetric"
  not_semidefinite: "{where} is not positive semidefinite, so it is no covariance matrix"
examples:
  - given: {mean: [0, 10], cov: [[1, 1], [1, 1]], size: 2, seed: [1, 2]}
    expect: {y: [[1.0708995, 11.0709], [-0.28920457, 9.7107954]]}
  - given: {mean: [0, 0], cov: [[1, 2], [2, 1]], seed: [1, 2]}
    fails: not_semidefinite
  - given: {mean: [0, 0], cov: [[1, 0.5], [0, 1]], seed: [1, 2]}
    fails: not_symmetric
