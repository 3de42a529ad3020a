op: Dirichlet
doc: Draws vectors of probabilities from the Dirichlet distribution, whose mean is `alpha / sum(alpha)`.
types:
  T: [float32, float64]
  Size: [int32, int64]
  Seed: [int32, int64]
inputs:
  alpha:
    type: T[*batch, categories]
    doc: The concentrations. Each is 0 or more, and a vector's are not all 0.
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
let:
  dims: sample_shape(size, batch)
outputs:
  y: dtype[*dims, categories]
require:
  has_categories:
    check: categories > 0
    message: alpha has no categories
body:
  checked: float64(CheckRange(alpha, name="alpha", interval="[0, inf)"))
  largest: CheckRange(Max(checked, -1), name="the largest of alpha", interval="(0, inf)")
  # Below 1e-200 one category takes all, and only the ratios count. Scaled up to there, some logarithm is finite.
  shapes: checked * ExpandDims(Maximum(1e-200 / largest, 1), -1)
  y: dtype(Softmax(LogGamma(shapes, [*dims, categories], seed)))
examples:
  - given: {alpha: [1, 0, 3], size: 2, seed: [1, 2]}
    expect: {y: [[0.47111341, 0.0, 0.52888662], [0.11262245, 0.0, 0.88737756]]}
  - given: {alpha: [0, 0], seed: [1, 2]}
    fails: bad_parameter
