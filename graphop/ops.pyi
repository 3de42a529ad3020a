"""The built-in op classes. Written by `graphop stubs` from the op specs; edit those instead."""

from collections.abc import Sequence
from typing import Any as _Any
from typing import Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike, NDArray

from graphop.api.op import Op

_Array: TypeAlias = NDArray[_Any]
_Dtype: TypeAlias = object  # A name, or a dtype of NumPy, PyTorch, JAX or TensorFlow.

class Abs(Op):
    """Drops the sign. The lowest signed integer has no magnitude in its dtype, and is an error."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class AddV2(Op):
    """Adds, as `x + y` does in a graph. Signed overflow is an error; unsigned integers wrap."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class All(Op):
    """Tells whether every element along axes is true. With no elements, it is true."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Any(Op):
    """Tells whether any element along axes is true. With no elements, it is false."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class ArgMax(Op):
    """Finds the position of the highest element along an axis. The first wins a tie, and NaN ranks highest."""

    def __init__(self, *, output_type: _Dtype = ...) -> None: ...
    def __call__(self, input: ArrayLike, dimension: ArrayLike) -> _Array: ...

class ArgMin(Op):
    """Finds the position of the lowest element along an axis. The first wins a tie, and NaN wins over any number."""

    def __init__(self, *, output_type: _Dtype = ...) -> None: ...
    def __call__(self, input: ArrayLike, dimension: ArrayLike) -> _Array: ...

class ArgSort(Op):
    """Finds the positions that would sort the values along an axis. Equal values keep their order in either direction.
    -0 ties with 0, and NaN ranks highest."""

    def __init__(self, *, direction: Literal["ASCENDING", "DESCENDING"] = ...) -> None: ...
    def __call__(self, values: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Atan2(Op):
    """Gives the angle of the point (x, y), within 3 ulp, and the same on every machine. Zeros and infinities are as in
    C."""

    def __init__(self) -> None: ...
    def __call__(self, y: ArrayLike, x: ArrayLike) -> _Array: ...

class BatchMatMulV2(Op):
    """Multiplies the matrices on the last two axes, and broadcasts the axes before them. The arithmetic is NumPy's, so
    a float result's last bits depend on the machine. Integers are exact, or an error. 16-bit floats are multiplied in
    float32 and rounded once."""

    def __init__(self, *, adj_x: bool = False, adj_y: bool = False) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Bernoulli(Op):
    """Draws true with probability `p`, which is honoured to within 2e-16 in either dtype."""

    def __init__(self) -> None: ...
    def __call__(self, p: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Beta(Op):
    """Draws from the beta distribution, whose mean is `a / (a + b)`."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, a: ArrayLike, b: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class BiasAdd(Op):
    """Adds a bias to each channel. Signed overflow is an error; unsigned integers wrap."""

    def __init__(self, *, data_format: Literal["NHWC", "NCHW"] = ...) -> None: ...
    def __call__(self, value: ArrayLike, bias: ArrayLike) -> _Array: ...

class Bincount(Op):
    """Counts how often each integer occurs, or adds up a weight for each occurrence. Counts are exact until they are
    converted to the output's dtype, and weights are added as UnsortedSegmentSum adds."""

    def __init__(self) -> None: ...
    def __call__(self, arr: ArrayLike, size: ArrayLike, weights: ArrayLike | None = None) -> _Array: ...

class Binomial(Op):
    """Draws the number of successes in `n` trials."""

    def __init__(self) -> None: ...
    def __call__(self, n: ArrayLike, p: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Bitcast(Op):
    """Reads the same bytes as another dtype, as a hash does to wrap in unsigned integers. A narrower dtype adds a last
    axis for the parts of each element, in the machine's byte order, and a wider one takes that axis away."""

    def __init__(self, *, type: _Dtype) -> None: ...
    def __call__(self, input: ArrayLike) -> _Array: ...

class BitwiseAnd(Op):
    """Keeps the bits that are set in both, as `x & y` does in a graph."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class BitwiseOr(Op):
    """Keeps the bits that are set in either, as `x | y` does in a graph."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class BitwiseXor(Op):
    """Keeps the bits that are set in just one, as `x ^ y` does in a graph."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class BroadcastTo(Op):
    """Broadcasts a tensor to a shape, as NumPy does."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike, shape: ArrayLike) -> _Array: ...

class Cast(Op):
    """Converts to another dtype. To an integer it truncates, and never wraps. To a float it rounds once, to nearest,
    and may overflow to inf. To bool, all but zero is true."""

    def __init__(self, *, DstT: _Dtype) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Categorical(Op):
    """Draws one class for each vector of logits along the last axis."""

    def __init__(self) -> None: ...
    def __call__(self, logits: ArrayLike, seed: ArrayLike) -> _Array: ...

class Ceil(Op):
    """Rounds up to a whole number."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class CheckRange(Op):
    """Gives its input, after checking that each element lies in an interval. Bodies check their parameters with it."""

    def __init__(
        self,
        *,
        name: str = ...,
        interval: Literal["(-inf, inf)", "[0, inf)", "(0, inf)", "[0, 1]", "(0, 1]"] = ...,
    ) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Chisquare(Op):
    """Draws from the chi-squared distribution."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, df: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Choice(Op):
    """Draws slices of a tensor along an axis, or integers below a number, with or without replacement."""

    def __init__(self, *, replace: bool = True, axis: int = 0, shuffle: bool = True) -> None: ...
    def __call__(self, a: ArrayLike, size: ArrayLike | None, p: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Cholesky(Op):
    """Gives the lower triangular `L` for which `L @ L.T` is the matrix, for each matrix on the last two axes. Above 16
    rows the arithmetic is that of NumPy's LAPACK, so the last bits depend on the machine."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike) -> _Array: ...

class ClipByValue(Op):
    """Moves each number into a range. NaN propagates. Where the bounds cross, the lower one wins."""

    def __init__(self) -> None: ...
    def __call__(self, t: ArrayLike, clip_value_min: ArrayLike, clip_value_max: ArrayLike) -> _Array: ...

class ConcatV2(Op):
    """Joins tensors along an existing axis."""

    def __init__(self) -> None: ...
    def __call__(self, values: Sequence[ArrayLike], axis: ArrayLike) -> _Array: ...

class Cos(Op):
    """Takes the cosine of an angle of any size, within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Cumprod(Op):
    """Computes running products along an axis. Floats are multiplied in float64, in one fixed order, and each product
    is rounded once. One that leaves the range of float64 stays at 0 or inf, so for long runs of probabilities take the
    Cumsum of their logs. An integer product that its dtype cannot hold is an error."""

    def __init__(self, *, exclusive: bool = False, reverse: bool = False) -> None: ...
    def __call__(self, x: ArrayLike, axis: ArrayLike) -> _Array: ...

class Cumsum(Op):
    """Computes running sums along an axis. Floats are accumulated in float64, in one fixed order, and each sum is
    rounded once; if no term is negative, the sums never decrease. An integer sum that its dtype cannot hold is an
    error."""

    def __init__(self, *, exclusive: bool = False, reverse: bool = False) -> None: ...
    def __call__(self, x: ArrayLike, axis: ArrayLike) -> _Array: ...

class DenseBincount(Op):
    """As Bincount, but each row of a matrix is counted on its own."""

    def __init__(self, *, binary_output: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, size: ArrayLike, weights: ArrayLike | None = None) -> _Array: ...

class Dirichlet(Op):
    """Draws vectors of probabilities from the Dirichlet distribution, whose mean is `alpha / sum(alpha)`."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, alpha: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class DistinctIntegers(Op):
    """Draws distinct integers evenly from 0 to `n - 1`: the first of a random permutation. Its time and memory depend
    on the number of draws, and not on `n`. Choice and Permutation are written with it."""

    def __init__(self) -> None: ...
    def __call__(self, n: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Elu(Op):
    """Gives exp(x) - 1 for each negative x, within 2 ulp, and keeps the rest."""

    def __init__(self) -> None: ...
    def __call__(self, features: ArrayLike) -> _Array: ...

class Equal(Op):
    """Compares, as `x == y` does in a graph. With a NaN the result is false."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Erf(Op):
    """Computes the error function, within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Erfc(Op):
    """Computes 1 - Erf(x), even far into the tail, within 10 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Exp(Op):
    """Computes e ** x, within 1 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class ExpandDims(Op):
    """Inserts an axis of size 1."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike) -> _Array: ...

class Expm1(Op):
    """Computes exp(x) - 1, even for a tiny `x`, within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Exponential(Op):
    """Draws from the exponential distribution."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, scale: ArrayLike | None, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Fill(Op):
    """Makes a tensor that holds one value throughout."""

    def __init__(self) -> None: ...
    def __call__(self, dims: ArrayLike, value: ArrayLike) -> _Array: ...

class Floor(Op):
    """Rounds down to a whole number."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class FloorDiv(Op):
    """Divides and rounds down, as `x // y` does in a graph. For floats it is the exact quotient that is floored, as in
    Python, so it agrees with FloorMod."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class FloorMod(Op):
    """Gives the remainder with the sign of `y`, as `x % y` does in a graph. As in TensorFlow, a float remainder of zero
    has the sign of `x`."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class FoldIn(Op):
    """Derives a new seed from a seed and a number, such as a loop's index. The result keeps 64 bits of the seed, and
    distinct numbers give distinct results. With int64 data it is that of `tf.random.fold_in`."""

    def __init__(self) -> None: ...
    def __call__(self, seed: ArrayLike, data: ArrayLike) -> _Array: ...

class Gamma(Op):
    """Draws from the gamma distribution, whose mean is `shape * scale`. For a tiny shape, see LogGamma."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        shape: ArrayLike,
        scale: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class GatherNd(Op):
    """Picks slices of a tensor by their leading coordinates."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, params: ArrayLike, indices: ArrayLike) -> _Array: ...

class GatherV2(Op):
    """Picks slices of a tensor along one axis."""

    def __init__(self, *, batch_dims: int = 0) -> None: ...
    def __call__(self, params: ArrayLike, indices: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Geometric(Op):
    """Draws the number of trials up to and including the first success. It stops at the end of int64."""

    def __init__(self) -> None: ...
    def __call__(self, p: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Greater(Op):
    """Compares, as `x > y` does in a graph. With a NaN the result is false."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class GreaterEqual(Op):
    """Compares, as `x >= y` does in a graph. With a NaN the result is false."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Gumbel(Op):
    """Draws from the Gumbel distribution, the limit of maxima."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        loc: ArrayLike | None,
        scale: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class Histogram(Op):
    """Counts the values in each bin, or adds up their weights, as `np.histogram` does. A bin holds its lower edge, and
    the last holds both. Values outside the edges, and NaN, are dropped. Weights are added as UnsortedSegmentSum
    adds."""

    def __init__(self) -> None: ...
    def __call__(self, values: ArrayLike, edges: ArrayLike, weights: ArrayLike | None = None) -> _Array: ...

class Hypergeometric(Op):
    """Draws the number of good items in a sample that is taken without replacement."""

    def __init__(self) -> None: ...
    def __call__(
        self,
        ngood: ArrayLike,
        nbad: ArrayLike,
        nsample: ArrayLike,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class Identity(Op):
    """Gives its input."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike) -> _Array: ...

class Integers(Op):
    """Draws integers evenly from `low` up to, but not including, `high`. Each element may have bounds of its own."""

    def __init__(self, *, dtype: _Dtype = ..., endpoint: bool = False) -> None: ...
    def __call__(self, low: ArrayLike, high: ArrayLike | None, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Invert(Op):
    """Flips every bit, as `~x` does in a graph."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class IsFinite(Op):
    """Is true where a float is neither infinite nor NaN."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class IsInf(Op):
    """Is true where a float is inf or -inf."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class IsNan(Op):
    """Is true where a float is NaN."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Laplace(Op):
    """Draws from the Laplace distribution, whose density falls as `exp(-abs(x - loc) / scale)`."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        loc: ArrayLike | None,
        scale: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class LeakyRelu(Op):
    """Multiplies each x that is not positive by `alpha`, and keeps the rest."""

    def __init__(self, *, alpha: float = ...) -> None: ...
    def __call__(self, features: ArrayLike) -> _Array: ...

class LeftShift(Op):
    """Shifts bits up, as `x << y` does in a graph. Those that pass the top are lost, so a shift by the dtype's width or
    more gives 0."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Less(Op):
    """Compares, as `x < y` does in a graph. With a NaN the result is false."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class LessEqual(Op):
    """Compares, as `x <= y` does in a graph. With a NaN the result is false."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Lgamma(Op):
    """Computes log(abs(gamma(x))), within 10 ulp, and the same on every machine. For a negative `x`, the error may
    instead be up to 2e-14."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Log(Op):
    """Takes the natural logarithm, within 1 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Log1p(Op):
    """Computes log(1 + x), even for a tiny `x`, within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class LogGamma(Op):
    """Draws the logarithm of a gamma variable with scale 1, which stays finite where that would round to 0."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class LogSoftmax(Op):
    """Turns logits into log-probabilities along the last axis. A row with NaN, +inf or no finite logit gives NaN
    throughout. The error in y is below (3 + 2 * abs(y)) * 2**-23, or 2**-48 for float64. 16-bit floats are worked in
    float32 and rounded once."""

    def __init__(self) -> None: ...
    def __call__(self, logits: ArrayLike) -> _Array: ...

class LogSumExp(Op):
    """Computes log(sum(exp(input))) along axes, without overflow. With no elements, or only -inf, it is -inf. The error
    in y is below 3 * (1 + abs(y)) * 2**-23, or 2**-48 for float64. 16-bit floats are worked in float32 and rounded
    once."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class LogicalAnd(Op):
    """Is true where both inputs are."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class LogicalNot(Op):
    """Inverts a mask."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class LogicalOr(Op):
    """Is true where either input is."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Logistic(Op):
    """Draws from the logistic distribution, whose distribution function is `Sigmoid((x - loc) / scale)`."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        loc: ArrayLike | None,
        scale: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class Lognormal(Op):
    """Draws a variable whose logarithm is normal."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        mean: ArrayLike | None,
        sigma: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class LowerBound(Op):
    """Finds, for each value, the first entry in its row of sorted_inputs that is not below it, or the row's length if
    there is none. This is NumPy's searchsorted with side='left'."""

    def __init__(self, *, out_type: _Dtype = ...) -> None: ...
    def __call__(self, sorted_inputs: ArrayLike, values: ArrayLike) -> _Array: ...

class MatMul(Op):
    """Multiplies two matrices. The arithmetic is NumPy's, so a float result's last bits depend on the machine. Integers
    are exact, or an error. 16-bit floats are multiplied in float32 and rounded once."""

    def __init__(self, *, transpose_a: bool = False, transpose_b: bool = False) -> None: ...
    def __call__(self, a: ArrayLike, b: ArrayLike) -> _Array: ...

class MatrixSolve(Op):
    """Solves `matrix @ y == rhs` for the matrices on the last two axes, and broadcasts the axes before them. It pivots
    by rows. Above 16 rows or columns the arithmetic is that of NumPy's LAPACK, so the last bits depend on the
    machine."""

    def __init__(self, *, adjoint: bool = False) -> None: ...
    def __call__(self, matrix: ArrayLike, rhs: ArrayLike) -> _Array: ...

class Max(Op):
    """Finds the highest element along axes. NaN propagates, and 0 is above -0. With no elements, it is -inf or the
    dtype's lowest integer."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Maximum(Op):
    """Takes the greater of each pair. NaN propagates, and -0 counts as less than +0."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Mean(Op):
    """Averages elements along axes: their float64 sum, as in Sum, is divided by their number and rounded once. The mean
    of no elements is NaN."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Median(Op):
    """Finds the middle element along axes, or the mean of the middle two. NaN propagates, and infinities count as in
    Quantile. With no elements, it is NaN."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Min(Op):
    """Finds the lowest element along axes. NaN propagates, and -0 is below 0. With no elements, it is inf or the
    dtype's highest integer."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Minimum(Op):
    """Takes the lesser of each pair. NaN propagates, and -0 counts as less than +0."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Mul(Op):
    """Multiplies, as `x * y` does in a graph. Signed overflow is an error; unsigned integers wrap. A complex product
    rounds each of its four terms, on every machine, so its last bits may differ from those of libraries that use
    FMA."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Multinomial(Op):
    """Draws classes from each row of logits, with replacement. Each call continues TensorFlow's stream for the two
    seeds, and `reset()` rewinds it.  tfjs-node's `multinomial(logits, n, seed)` is `Multinomial(seed=seed, seed2=seed *
    seed, output_dtype='int32')`."""

    def __init__(
        self,
        *,
        seed: int = 0,
        seed2: int = 0,
        output_dtype: _Dtype = ...,
        normalized: bool = False,
    ) -> None: ...
    def __call__(self, logits: ArrayLike, num_samples: ArrayLike) -> _Array: ...

class MultinomialCounts(Op):
    """Draws how many of `n` trials fall in each category, as NumPy's `multinomial` does."""

    def __init__(self) -> None: ...
    def __call__(self, n: ArrayLike, pvals: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class MultivariateNormal(Op):
    """Draws vectors from a normal distribution with this mean and covariance."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, mean: ArrayLike, cov: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Ndtri(Op):
    """Inverts the standard normal's cdf, within 5 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Neg(Op):
    """Negates, as `-x` does in a graph. Signed overflow is an error; unsigned integers wrap."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class NegativeBinomial(Op):
    """Draws the number of failures before `n` successes."""

    def __init__(self) -> None: ...
    def __call__(self, n: ArrayLike, p: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Normal(Op):
    """Draws from the normal distribution."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        loc: ArrayLike | None,
        scale: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class NotEqual(Op):
    """Compares, as `x != y` does in a graph. With a NaN the result is true."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class OneHot(Op):
    """Turns each index into a vector that is `on_value` at that position and `off_value` elsewhere."""

    def __init__(self, *, axis: int = -1) -> None: ...
    def __call__(self, indices: ArrayLike, depth: ArrayLike, on_value: ArrayLike, off_value: ArrayLike) -> _Array: ...

class Pack(Op):
    """Stacks tensors along a new axis."""

    def __init__(self, *, axis: int = 0) -> None: ...
    def __call__(self, values: Sequence[ArrayLike]) -> _Array: ...

class Pad(Op):
    """Surrounds a tensor with zeros."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike, paddings: ArrayLike) -> _Array: ...

class Pareto(Op):
    """Draws from the Pareto distribution that starts at 0 (Lomax's). Add 1 for the one that starts at 1."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, a: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Permutation(Op):
    """Puts a tensor's slices along an axis, or the integers below a number, in a random order."""

    def __init__(self, *, axis: int = 0) -> None: ...
    def __call__(self, x: ArrayLike, seed: ArrayLike) -> _Array: ...

class Permuted(Op):
    """Shuffles each vector along an axis, independently of the others."""

    def __init__(self, *, axis: int | None = None) -> None: ...
    def __call__(self, x: ArrayLike, seed: ArrayLike) -> _Array: ...

class Poisson(Op):
    """Draws from the Poisson distribution."""

    def __init__(self) -> None: ...
    def __call__(self, lam: ArrayLike | None, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Pow(Op):
    """Raises `x` to the power `y`. Signed overflow is an error; unsigned integers wrap. Floats are within 1 ulp (2 for
    float64), with the special cases of C's `pow`; squares and square roots are correctly rounded."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Prod(Op):
    """Multiplies elements along axes. Floats are multiplied in float64, in one fixed order and with the exponents kept
    apart, so only the result itself can overflow or underflow. An integer product is exact, and an error if its dtype
    cannot hold it."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Quantile(Op):
    """Finds quantiles along axes, by NumPy's default method: it interpolates between the two elements nearest to rank q
    * (n - 1), in float64. Between a number and an infinity it gives that infinity; between -inf and inf, the nearer, or
    0 halfway. NaN propagates. With no elements, it is NaN."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, q: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class RandomMultinomial(Op):
    """Draws classes with replacement, with ND4J's signature. By default each column of logits is a distribution. The
    draws are those of Multinomial with `seed2` at 0, so each call continues the stream and `reset()` rewinds it."""

    def __init__(self, *, seed: int = 0, batch_axis: int = 1, dtype: _Dtype = ...) -> None: ...
    def __call__(self, logits: ArrayLike, num_samples: ArrayLike) -> _Array: ...

class RandomShuffle(Op):
    """Permutes a tensor along its first axis. Each call continues TensorFlow's stream for the two seeds, and `reset()`
    rewinds it."""

    def __init__(self, *, seed: int = 0, seed2: int = 0, unbiased: bool = True) -> None: ...
    def __call__(self, value: ArrayLike) -> _Array: ...

class RandomStandardNormal(Op):
    """Draws from the normal distribution with mean 0 and standard deviation 1. Each call continues TensorFlow's stream
    for the two seeds, and `reset()` rewinds it."""

    def __init__(self, *, seed: int = 0, seed2: int = 0, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike) -> _Array: ...

class RandomUniform(Op):
    """Draws floats from 0 up to, but not including, 1. Each call continues TensorFlow's stream for the two seeds, and
    `reset()` rewinds it."""

    def __init__(self, *, seed: int = 0, seed2: int = 0, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike) -> _Array: ...

class RandomUniformInt(Op):
    """Draws integers from minval up to, but not including, maxval. Each call continues TensorFlow's stream for the two
    seeds, and `reset()` rewinds it."""

    def __init__(self, *, seed: int = 0, seed2: int = 0, unbiased: bool = True) -> None: ...
    def __call__(self, shape: ArrayLike, minval: ArrayLike, maxval: ArrayLike) -> _Array: ...

class Range(Op):
    """Counts from start in steps of delta up to, but not including, limit."""

    def __init__(self) -> None: ...
    def __call__(self, start: ArrayLike, limit: ArrayLike, delta: ArrayLike) -> _Array: ...

class RavelIndex(Op):
    """Turns coordinates into flat positions, in row-major order."""

    def __init__(self) -> None: ...
    def __call__(self, indices: ArrayLike, dims: ArrayLike) -> _Array: ...

class RealDiv(Op):
    """Divides floats, as `x / y` does in a graph. Division by zero gives an infinity or NaN."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Reciprocal(Op):
    """Computes 1 / x, correctly rounded."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Relu(Op):
    """Puts zero in place of each negative number. NaN propagates."""

    def __init__(self) -> None: ...
    def __call__(self, features: ArrayLike) -> _Array: ...

class Reshape(Op):
    """Gives the same elements, in row-major order, another shape."""

    def __init__(self) -> None: ...
    def __call__(self, tensor: ArrayLike, shape: ArrayLike) -> _Array: ...

class ReverseV2(Op):
    """Reverses the order of the elements along some axes."""

    def __init__(self) -> None: ...
    def __call__(self, tensor: ArrayLike, axis: ArrayLike) -> _Array: ...

class RightShift(Op):
    """Shifts bits down, as `x >> y` does in a graph. That divides by 2 ** y and rounds down, however large `y` is."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Roll(Op):
    """Shifts elements along axes, and brings those that leave at one end in at the other."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike, shift: ArrayLike, axis: ArrayLike) -> _Array: ...

class Round(Op):
    """Rounds to the nearest whole number, and a tie to the even one."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Rsqrt(Op):
    """Computes 1 / Sqrt(x), within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class SampleLogits(Op):
    """Draws one class from each row of logits, after temperature, top-k, top-p and min-p, in that order.  The result is
    StatelessMultinomial's on `logits / temperature` with the classes that were cut at -inf. The likeliest class is
    always kept. Each setting is a scalar, or has a value for each row."""

    def __init__(self, *, output_dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        logits: ArrayLike,
        seed: ArrayLike,
        temperature: ArrayLike | None = None,
        top_k: ArrayLike | None = None,
        top_p: ArrayLike | None = None,
        min_p: ArrayLike | None = None,
    ) -> _Array: ...

class SampleNeighbors(Op):
    """Draws edges from some rows of a graph in CSR form, such as for a random walk's step or a GNN's minibatch."""

    def __init__(self, *, replace: bool = False) -> None: ...
    def __call__(
        self,
        offsets: ArrayLike,
        rows: ArrayLike,
        num_samples: ArrayLike,
        weights: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class SampleWithoutReplacement(Op):
    """Draws distinct classes from each row of logits, in the order drawn: each is drawn from those that are left.
    Every class takes one float64 uniform `u` from the stream, in order, and the draws are the classes with the highest
    `logit - log(-log(u))`. So the draws for a smaller `num_samples` are the first of those for a larger one."""

    def __init__(self, *, output_dtype: _Dtype = ..., normalized: bool = False) -> None: ...
    def __call__(self, logits: ArrayLike, num_samples: ArrayLike, seed: ArrayLike) -> _Array: ...

class ScatterNd(Op):
    """Adds slices into a tensor of zeros, as UnsortedSegmentSum adds. Booleans are combined by OR."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, indices: ArrayLike, updates: ArrayLike, shape: ArrayLike) -> _Array: ...

class SegmentMax(Op):
    """Takes the maximum of the slices in each segment, given sorted ids. An empty segment gives 0. NaN propagates."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike) -> _Array: ...

class SegmentMean(Op):
    """Averages the slices in each segment, given sorted ids. An empty segment gives 0. Cast integers to a float
    first."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike) -> _Array: ...

class SegmentMin(Op):
    """Takes the minimum of the slices in each segment, given sorted ids. An empty segment gives 0. NaN propagates."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike) -> _Array: ...

class SegmentSum(Op):
    """Adds up the slices in each segment, given sorted ids, as UnsortedSegmentSum adds. An empty segment gives 0."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike) -> _Array: ...

class SelectV2(Op):
    """Picks each element from `t` or `e`. The three inputs broadcast together."""

    def __init__(self) -> None: ...
    def __call__(self, condition: ArrayLike, t: ArrayLike, e: ArrayLike) -> _Array: ...

class Shape(Op):
    """Gives a tensor's sizes as a vector."""

    def __init__(self, *, out_type: _Dtype = ...) -> None: ...
    def __call__(self, input: ArrayLike) -> _Array: ...

class Sigmoid(Op):
    """Computes 1 / (1 + exp(-x)), within 3 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Sign(Op):
    """Gives -1, 0 or 1 for a number below, at or above zero. NaN stays NaN."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Sin(Op):
    """Takes the sine of an angle of any size, within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Size(Op):
    """Counts a tensor's elements."""

    def __init__(self, *, out_type: _Dtype = ...) -> None: ...
    def __call__(self, input: ArrayLike) -> _Array: ...

class Slice(Op):
    """Cuts a block out of a tensor."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike, begin: ArrayLike, size: ArrayLike) -> _Array: ...

class Softmax(Op):
    """Turns logits into probabilities along the last axis. A logit of -inf gives 0. A row with NaN, +inf or no finite
    logit gives NaN throughout. For a logit that lies d below its row's maximum, the relative error is below (5 + d / 2)
    * 2**-23, or 2**-48 for float64. 16-bit floats are worked in float32 and rounded once."""

    def __init__(self) -> None: ...
    def __call__(self, logits: ArrayLike) -> _Array: ...

class Softplus(Op):
    """Computes log(1 + exp(x)) without overflow, within 2 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, features: ArrayLike) -> _Array: ...

class Sort(Op):
    """Sorts along an axis. -0 is below 0. NaN ranks highest, and loses its sign and payload."""

    def __init__(self, *, direction: Literal["ASCENDING", "DESCENDING"] = ...) -> None: ...
    def __call__(self, values: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class _SparseReorderResults(NamedTuple):
    output_indices: _Array
    output_values: _Array

class SparseReorder(Op):
    """Sorts the entries of a sparse tensor into row-major order. Entries at one position keep their order."""

    def __init__(self) -> None: ...
    def __call__(
        self,
        input_indices: ArrayLike,
        input_values: ArrayLike,
        input_shape: ArrayLike,
    ) -> _SparseReorderResults: ...

class SparseSegmentMean(Op):
    """Averages chosen rows of a table in each segment, as a bag of embeddings does. It is SegmentMean of those rows,
    which are never stored."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, indices: ArrayLike, segment_ids: ArrayLike) -> _Array: ...

class SparseSegmentSum(Op):
    """Adds up chosen rows of a table in each segment, as a bag of embeddings does. It is SegmentSum of those rows,
    which are never stored."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, indices: ArrayLike, segment_ids: ArrayLike) -> _Array: ...

class SparseToDense(Op):
    """Builds a dense tensor from a list of positions and their values."""

    def __init__(self, *, validate_indices: bool = True) -> None: ...
    def __call__(
        self,
        sparse_indices: ArrayLike,
        output_shape: ArrayLike,
        sparse_values: ArrayLike,
        default_value: ArrayLike | None = None,
    ) -> _Array: ...

class Split(Op):
    """Cuts a tensor into equal parts along an axis."""

    def __init__(self, *, num_split: int) -> None: ...
    def __call__(self, axis: ArrayLike, value: ArrayLike) -> list[_Array]: ...

class Sqrt(Op):
    """Takes the square root, correctly rounded."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Square(Op):
    """Multiplies each number by itself. Signed overflow is an error; unsigned integers wrap."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class SquaredDifference(Op):
    """Computes (x - y) ** 2. Signed overflow is an error; unsigned integers wrap."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Squeeze(Op):
    """Removes axes of size 1."""

    def __init__(self, *, axis: Sequence[int] = ...) -> None: ...
    def __call__(self, input: ArrayLike) -> _Array: ...

class StandardCauchy(Op):
    """Draws from the Cauchy distribution with median 0 and quartiles -1 and 1."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class StandardDraw(Op):
    """Draws from a distribution in its standard form, at location 0 and scale 1.  The other ops of these families are
    arithmetic on it, so that a loop can draw for many rounds at once."""

    def __init__(
        self,
        *,
        family: Literal["uniform", "normal", "exponential", "laplace", "logistic", "gumbel"] = ...,
        dtype: _Dtype = ...,
    ) -> None: ...
    def __call__(self, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class StandardGamma(Op):
    """Draws from the gamma distribution with scale 1."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class StandardT(Op):
    """Draws from Student's t distribution."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, df: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class StatelessMultinomial(Op):
    """Draws classes from each row of logits, with replacement. A seed gives the draws that it does in TensorFlow."""

    def __init__(self, *, output_dtype: _Dtype = ..., normalized: bool = False) -> None: ...
    def __call__(self, logits: ArrayLike, num_samples: ArrayLike, seed: ArrayLike) -> _Array: ...

class _StatelessRandomGetKeyCounterResults(NamedTuple):
    key: _Array
    counter: _Array

class StatelessRandomGetKeyCounter(Op):
    """Scrambles a seed into the key and counter that the stateless ops derive from it."""

    def __init__(self) -> None: ...
    def __call__(self, seed: ArrayLike) -> _StatelessRandomGetKeyCounterResults: ...

class StatelessRandomNormal(Op):
    """Draws from the normal distribution with mean 0 and standard deviation 1."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike, seed: ArrayLike) -> _Array: ...

class StatelessRandomNormalV2(Op):
    """StatelessRandomNormal from a key and a counter in place of a seed."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        shape: ArrayLike,
        key: ArrayLike,
        counter: ArrayLike,
        alg: ArrayLike | None = None,
    ) -> _Array: ...

class StatelessRandomUniform(Op):
    """Draws floats from 0 up to, but not including, 1."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike, seed: ArrayLike) -> _Array: ...

class StatelessRandomUniformFullInt(Op):
    """Draws integers from the whole range of their dtype."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike, seed: ArrayLike) -> _Array: ...

class StatelessRandomUniformFullIntV2(Op):
    """StatelessRandomUniformFullInt from a key and a counter in place of a seed."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        shape: ArrayLike,
        key: ArrayLike,
        counter: ArrayLike,
        alg: ArrayLike | None = None,
    ) -> _Array: ...

class StatelessRandomUniformInt(Op):
    """Draws integers from minval up to, but not including, maxval."""

    def __init__(self, *, unbiased: bool = True) -> None: ...
    def __call__(self, shape: ArrayLike, seed: ArrayLike, minval: ArrayLike, maxval: ArrayLike) -> _Array: ...

class StatelessRandomUniformIntV2(Op):
    """StatelessRandomUniformInt from a key and a counter in place of a seed."""

    def __init__(self, *, unbiased: bool = True) -> None: ...
    def __call__(
        self,
        shape: ArrayLike,
        key: ArrayLike,
        counter: ArrayLike,
        alg: ArrayLike,
        minval: ArrayLike,
        maxval: ArrayLike,
    ) -> _Array: ...

class StatelessRandomUniformV2(Op):
    """StatelessRandomUniform from a key and a counter in place of a seed."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        shape: ArrayLike,
        key: ArrayLike,
        counter: ArrayLike,
        alg: ArrayLike | None = None,
    ) -> _Array: ...

class StatelessShuffle(Op):
    """Permutes a tensor along its first axis."""

    def __init__(self, *, unbiased: bool = True) -> None: ...
    def __call__(
        self,
        value: ArrayLike,
        key: ArrayLike,
        counter: ArrayLike,
        alg: ArrayLike | None = None,
    ) -> _Array: ...

class StatelessTruncatedNormal(Op):
    """Draws from the standard normal distribution, and draws again unless the result is between -2 and 2."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike, seed: ArrayLike) -> _Array: ...

class StatelessTruncatedNormalV2(Op):
    """StatelessTruncatedNormal from a key and a counter in place of a seed."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        shape: ArrayLike,
        key: ArrayLike,
        counter: ArrayLike,
        alg: ArrayLike | None = None,
    ) -> _Array: ...

class Std(Op):
    """Computes the standard deviation along axes, which is the square root of Var, rounded once."""

    def __init__(self, *, ddof: int = 0, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class StridedSlice(Op):
    """Indexes as NumPy does with slices, integers, `...` and `None`, and reads only the elements that it keeps. Entry i
    of the index is `begin[i]:end[i]:strides[i]`, unless bit i of a mask says otherwise."""

    def __init__(
        self,
        *,
        begin_mask: int = 0,
        end_mask: int = 0,
        ellipsis_mask: int = 0,
        new_axis_mask: int = 0,
        shrink_axis_mask: int = 0,
    ) -> None: ...
    def __call__(self, input: ArrayLike, begin: ArrayLike, end: ArrayLike, strides: ArrayLike) -> _Array: ...

class Sub(Op):
    """Subtracts, as `x - y` does in a graph. Signed overflow is an error; unsigned integers wrap."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, y: ArrayLike) -> _Array: ...

class Sum(Op):
    """Adds up elements along axes. Floats are accumulated in float64, in one fixed order, and rounded once. An integer
    sum is exact, and an error if its dtype cannot hold it."""

    def __init__(self, *, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Tan(Op):
    """Takes the tangent of an angle of any size, within 4 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class Tanh(Op):
    """Takes the hyperbolic tangent, within 3 ulp, and the same on every machine."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...

class TensorScatterAdd(Op):
    """Adds slices to a tensor, as UnsortedSegmentSum adds."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, tensor: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> _Array: ...

class TensorScatterMax(Op):
    """Raises slices of a tensor to the largest of their updates. NaN propagates."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, tensor: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> _Array: ...

class TensorScatterMin(Op):
    """Lowers slices of a tensor to the smallest of their updates. NaN propagates."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, tensor: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> _Array: ...

class TensorScatterSub(Op):
    """Subtracts slices from a tensor, as UnsortedSegmentSum adds."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, tensor: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> _Array: ...

class TensorScatterUpdate(Op):
    """Replaces slices of a tensor. Of several updates to one position, the last wins."""

    def __init__(self, *, bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = ...) -> None: ...
    def __call__(self, tensor: ArrayLike, indices: ArrayLike, updates: ArrayLike) -> _Array: ...

class Tile(Op):
    """Repeats a whole tensor along each axis."""

    def __init__(self) -> None: ...
    def __call__(self, input: ArrayLike, multiples: ArrayLike) -> _Array: ...

class _TopKV2Results(NamedTuple):
    values: _Array
    indices: _Array

class TopKV2(Op):
    """Finds the k highest elements of each row, highest first. The lower index wins a tie, -0 ties with 0, and NaN
    ranks highest."""

    def __init__(self, *, sorted: bool = True, index_type: _Dtype = ...) -> None: ...
    def __call__(self, input: ArrayLike, k: ArrayLike) -> _TopKV2Results: ...

class Transpose(Op):
    """Reorders the axes."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike, perm: ArrayLike) -> _Array: ...

class TruncNormal(Op):
    """Draws from a normal distribution, given that the draw lies from `low` to `high`, however far out that is."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        loc: ArrayLike | None,
        scale: ArrayLike | None,
        low: ArrayLike | None,
        high: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class TruncatedNormal(Op):
    """Draws from the standard normal distribution, and draws again unless the result is between -2 and 2. Each call
    continues TensorFlow's stream for the two seeds, and `reset()` rewinds it."""

    def __init__(self, *, seed: int = 0, seed2: int = 0, dtype: _Dtype = ...) -> None: ...
    def __call__(self, shape: ArrayLike) -> _Array: ...

class Uniform(Op):
    """Draws uniformly from `[low, high)`. A draw never rounds up to `high`, unless that equals `low`."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(
        self,
        low: ArrayLike | None,
        high: ArrayLike | None,
        size: ArrayLike | None,
        seed: ArrayLike,
    ) -> _Array: ...

class _UniqueResults(NamedTuple):
    y: _Array
    idx: _Array

class Unique(Op):
    """Finds the distinct elements of a vector, in the order in which they first appear. They are compared as Equal
    does: -0 equals 0, and each NaN is distinct."""

    def __init__(self, *, out_idx: _Dtype = ...) -> None: ...
    def __call__(self, x: ArrayLike) -> _UniqueResults: ...

class _UniqueWithCountsResults(NamedTuple):
    y: _Array
    idx: _Array
    count: _Array  # type: ignore[assignment]

class UniqueWithCounts(Op):
    """Finds the distinct elements of a vector as Unique does, and counts them."""

    def __init__(self, *, out_idx: _Dtype = ...) -> None: ...
    def __call__(self, x: ArrayLike) -> _UniqueWithCountsResults: ...

class Unpack(Op):
    """Gives the slices of a tensor along an axis, each without that axis."""

    def __init__(self, *, num: int, axis: int = 0) -> None: ...
    def __call__(self, value: ArrayLike) -> list[_Array]: ...

class UnsortedSegmentArgMax(Op):
    """Finds the position of each segment's first maximum, for each column apart. NaN ranks highest."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UnsortedSegmentMax(Op):
    """Takes the maximum of the slices in each segment. An empty segment gives the dtype's lowest finite value. NaN
    propagates."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UnsortedSegmentMean(Op):
    """Averages the slices in each segment: UnsortedSegmentSum's total over their number. An empty segment gives 0. Cast
    integers to a float first."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UnsortedSegmentMin(Op):
    """Takes the minimum of the slices in each segment. An empty segment gives the dtype's highest finite value. NaN
    propagates."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UnsortedSegmentProd(Op):
    """Multiplies the slices in each segment, in input order; an empty segment gives 1. An integer product that
    overflows at any step is an error. Floats are multiplied in at least float32, or in float64 if a segment has over
    128 slices, and rounded once."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UnsortedSegmentSoftmax(Op):
    """Turns logits into probabilities within each segment, and each column apart. A logit of -inf gives 0, and so does
    a dropped slice. A segment with NaN, +inf or no finite logit gives NaN throughout. 16-bit floats are worked in
    float32 and rounded once."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UnsortedSegmentSum(Op):
    """Adds up the slices in each segment; an empty segment gives 0. Before its last rounding, a float total is within
    1e-5 (float64: 1e-9) of the sum of its terms' magnitudes. Integers are added in input order, and a total that
    overflows at any step is an error."""

    def __init__(self) -> None: ...
    def __call__(self, data: ArrayLike, segment_ids: ArrayLike, num_segments: ArrayLike) -> _Array: ...

class UpperBound(Op):
    """Finds, for each value, the first entry in its row of sorted_inputs that is above it, or the row's length if there
    is none. This is NumPy's searchsorted with side='right'."""

    def __init__(self, *, out_type: _Dtype = ...) -> None: ...
    def __call__(self, sorted_inputs: ArrayLike, values: ArrayLike) -> _Array: ...

class Var(Op):
    """Computes the variance along axes, as NumPy does: from the distances to the mean, so that a large mean costs no
    accuracy. It is worked in float64 and rounded once. With no elements, or an infinite one, it is NaN."""

    def __init__(self, *, ddof: int = 0, keep_dims: bool = False) -> None: ...
    def __call__(self, input: ArrayLike, axis: ArrayLike | None = None) -> _Array: ...

class Weibull(Op):
    """Draws from the Weibull distribution with scale 1."""

    def __init__(self, *, dtype: _Dtype = ...) -> None: ...
    def __call__(self, a: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class WeightedIntegers(Op):
    """Draws positions in a vector of probabilities. Choice is written with it."""

    def __init__(self, *, replace: bool = True) -> None: ...
    def __call__(self, p: ArrayLike, size: ArrayLike | None, seed: ArrayLike) -> _Array: ...

class Where(Op):
    """Lists the coordinates of the elements that are true or not zero, in row-major order. This is NumPy's argwhere; to
    choose between two values by a condition, use SelectV2."""

    def __init__(self) -> None: ...
    def __call__(self, condition: ArrayLike) -> _Array: ...

class ZerosLike(Op):
    """Makes a tensor of zeros, with the shape and dtype of another."""

    def __init__(self) -> None: ...
    def __call__(self, x: ArrayLike) -> _Array: ...
