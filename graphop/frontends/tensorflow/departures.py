"""Which nodes graphop may answer otherwise than TensorFlow does. docs/reproducibility.md has the details."""

from typing import NamedTuple

from graphop.frontends.tensorflow import distributions


class Departure(NamedTuple):
    text: str
    ops: str
    dtypes: str = ""  # How the result's dtype starts, if it matters.
    is_warned: bool = False  # Whether ordinary inputs can give results that differ by more than rounding.


_SCATTERS = (
    "ScatterNd TensorScatterAdd TensorScatterSub Bincount DenseBincount UnsortedSegmentSum UnsortedSegmentProd "
    "SegmentSum SegmentMean SparseSegmentSum SparseSegmentMean"
)
_TOTALS = f"Sum Mean Prod Cumsum Cumprod {_SCATTERS}"
_INTEGER_DRAWS = "RandomUniformInt StatelessRandomUniformInt StatelessRandomUniformIntV2 RandomShuffle StatelessShuffle"
_NORMALS = (
    "RandomStandardNormal TruncatedNormal StatelessRandomNormal StatelessRandomNormalV2 "
    "StatelessTruncatedNormal StatelessTruncatedNormalV2"
)
_ROUNDED = (
    "Exp Expm1 Log Log1p Pow Sin Cos Tan Atan2 Tanh Sigmoid Softplus Softmax LogSoftmax Erf Erfc Ndtri Lgamma Elu Selu "
    "Rsqrt Reciprocal Inv Xlogy Xlog1py MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _FusedMatMul MatrixSolve"
)
_DEPARTURES = [
    Departure("the draws have the same law, but differ from TensorFlow's", " ".join(distributions.RULES), "", True),
    Departure("the few integer draws that TensorFlow leaves biased are drawn again", _INTEGER_DRAWS, "", True),
    Departure("the exact quotient is floored, not the rounded one", "FloorDiv", "float bfloat", True),
    Departure("totals are kept in a wider float", _TOTALS, "float bfloat complex"),
    Departure("the last digits may differ", _ROUNDED, "float bfloat complex"),
    Departure("normal draws may differ in their last digits, and their tail is not capped", _NORMALS),
    Departure(
        "the draws are those of TensorFlow on one thread, and logits with NaN, +inf or nothing finite are an error",
        "Multinomial StatelessMultinomial",
    ),
    Departure("NaN propagates and ranks highest", "Max Min TopKV2 ArgMax ArgMin LowerBound UpperBound", ""),
    Departure(
        "an infinite extreme is kept", "SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin", "float bfloat"
    ),
    Departure("overflow is an error", f"Add AddV2 AddN Sub Mul Neg Abs Square Pow MatMul {_TOTALS}", "int"),
    Departure("NaN or a value out of range is an error", "Cast", "int uint"),
    Departure("the value is rounded once", "Cast", "float16 bfloat16"),
    Departure("a shift by the width or more gives no bits, and a negative one is an error", "LeftShift RightShift"),
    Departure("a matrix that is not positive definite is an error", "Cholesky"),
    Departure("an index out of range is an error", "SparseReorder"),
]


def departures_of(op: str, dtype: str) -> list[Departure]:
    return [
        each for each in _DEPARTURES if f" {op} " in f" {each.ops} " and dtype.startswith(tuple(each.dtypes.split(" ")))
    ]
