graph: bootstrap_regression
doc: Least squares, with standard errors from resampling the rows. They hold even if the noise differs between rows.
inputs:
  x: float64[n, features]
  y: float64[n]
  resamples: {type: int32, default: 1000}
nodes:
  coefficients: MatrixSolve(x.T @ x, x.T @ y[:, None])[:, 0]
  picks: Integers(n, size=[resamples, n])
  rows: x[picks]
  columns: Transpose(rows, [0, 2, 1])
  refitted: MatrixSolve(columns @ rows, columns @ y[picks][..., None])[..., 0]
  errors: Std(refitted, axis=0, ddof=1)
outputs:
  coefficients: float64[features]
  errors: float64[features]
examples:
  # The points lie on y = 1 + 2 x.
  - given:
      x: [[1., 0.], [1., 1.], [1., 2.], [1., 3.], [1., 4.], [1., 5.], [1., 6.], [1., 7.], [1., 8.], [1., 9.]]
      y: [1., 3., 5., 7., 9., 11., 13., 15., 17., 19.]
      seed: 1
    expect: {coefficients: [1., 2.]}
    tolerance: 1e-9
