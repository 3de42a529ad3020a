op: Cholesky
doc: >-
  Gives the lower triangular `L` for which `L @ L.T` is the matrix, for each matrix on the last two axes.
  Above 16 rows the arithmetic is that of NumPy's LAPACK, so the last bits depend on the machine.
types:
  T: [float32, float64]
inputs:
  input:
    type: T[*batch, n, n]
    doc: Symmetric and positive definite. Only the lower triangle is read.
outputs:
  y: T[*batch, n, n]
raises:
  not_positive_definite: "{where} is not positive definite, or not finite"
traits: {independent_axes: len(batch), sliced: [input]}
examples:
  - given: {input: [[4.0, 2.0], [2.0, 10.0]]}
    expect: {y: [[2.0, 0.0], [1.0, 3.0]]}
  - given: {input: [[[1.0]], [[-1.0]]]}
    fails: not_positive_definite
