op: MatrixSolve
doc: >-
  Solves `matrix @ y == rhs` for the matrices on the last two axes, and broadcasts the axes before them.
  It pivots by rows. Above 16 rows or columns the arithmetic is that of NumPy's LAPACK, so the last
  bits depend on the machine.
types:
  T: [float32, float64]
inputs:
  matrix:
    type: T[*matrix_batch, n, n]
    doc: The coefficients.
  rhs:
    type: T[*rhs_batch, n, k]
    doc: A column for each system.
attrs:
  adjoint:
    type: bool
    default: false
    doc: Transposes `matrix` first.
outputs:
  y: T[*broadcast(matrix_batch, rhs_batch), n, k]
raises:
  singular_matrix: "{where} is singular, or so nearly that the solution overflows"
traits:
  independent_axes: len(rhs_batch) if matrix_batch == rhs_batch else 0
  sliced: [matrix, rhs]
examples:
  - given: {matrix: [[2.0, 1.0], [0.0, 4.0]], rhs: [[4.0], [8.0]]}
    expect: {y: [[1.0], [2.0]]}
  - given: {matrix: [[2.0, 1.0], [0.0, 4.0]], rhs: [[4.0], [6.0]], adjoint: true}
    expect: {y: [[2.0], [1.0]]}
  - given: {matrix: [[1.0, 2.0], [2.0, 4.0]], rhs: [[1.0], [1.0]]}
    fails: singular_matrix
