graph: gibbs
doc: >
  A Gibbs sampler for failure rates that share a prior. Unit i fails Poisson(rates[i] * exposure[i]) times, each rate is
  Gamma(alpha) with the inverse scale beta, and beta is Gamma(0.01). The chains are independent.
default_float: float64
inputs:
  failures: float64[units]
  exposure: float64[units]
  alpha: {type: float64, default: 1.8}
  chains: {type: int32, default: 1000}
  sweeps: {type: int32, default: 200}
nodes:
  sample:
    repeat: sweeps
    carry: {beta: "Fill([chains], 1.)"}
    nodes:
      rates: Gamma(alpha + failures, 1 / (exposure + beta[:, None]))
    next:
      beta: Gamma(0.01 + alpha * units, 1 / (1 + Sum(rates, axis=1)))
    collect: {betas: beta}
  kept: sample.betas[sweeps // 2:]
  # Given beta, a rate's mean is known, which is less noisy than its draws.
  rates: Mean((alpha + failures) / (exposure + kept[..., None]), axis=[0, 1])
  beta: Mean(kept)
outputs:
  rates: float64[units]
  beta: float64
examples:
  # So much evidence leaves nothing to the prior.
  - given: {failures: [2000., 9000.], exposure: [1000., 3000.], seed: 1}
    expect: {rates: [2., 3.]}
    tolerance: 0.01
