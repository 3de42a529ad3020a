"""Reductions, running sums and softmax. The sums model the kernels' order of addition, so their bits must match."""

import math
from functools import partial

import ml_dtypes
import numpy as np

from oracles import Rejected, oracle, same_bits
from oracles.operands import pick

FLOATS = [np.float32, np.float32, np.float32, np.float64, np.float64, np.float16, ml_dtypes.bfloat16]
INTEGERS = [np.int32, np.int64, np.int8, np.int16, np.uint8, np.uint16, np.uint32, np.uint64]
REALS = FLOATS * 2 + INTEGERS
LANES, SEQUENTIAL, BLOCK, RUN = 16, 32, 1024, 16


def is_integer(x):
    return x.dtype.kind in "iub"


def shape_of(rng, size, rank):
    """About `size` elements, in axes that are often very short or very long."""
    shape = []
    for _ in range(rank - 1):
        shape.append(int(pick(rng, [rng.integers(1, 5), rng.integers(1, 40), max(size, 1) ** rng.random()])))
        shape[-1] = min(shape[-1], max(size, 3))
        size = -(-size // shape[-1])
    return tuple(rng.permutation([*shape, size]).tolist()) if rank else ()


def with_specials(rng, x, specials):
    """In some calls, puts a few or many of these values into a float array."""
    if not is_integer(x) and rng.random() < 0.4:
        chosen = rng.random(x.shape) < pick(rng, [2 / max(x.size, 1), 0.02, 0.95])
        x[chosen] = rng.choice(rng.choice(specials, 2), chosen.sum())
    return x


def comparable(rng, shape, dtype):
    """Values to rank: distinct or mostly tied, in or out of order, and up to the ends of the dtype's range."""
    if rng.random() < 0.25 or dtype is bool:
        x = rng.integers(0, pick(rng, [1, 2, 50]), shape)
    elif dtype in INTEGERS:
        x = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    else:
        x = rng.normal(pick(rng, [0, 0, -9, 1000]), 2, shape)
    x = np.sort(x, None).reshape(shape) if rng.random() < 0.2 else x
    return with_specials(rng, np.array(x).astype(dtype), [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40])


def addable(rng, shape, dtype):
    """Values none of whose sums overflow an integer dtype."""
    if dtype not in INTEGERS:
        x = np.array(rng.normal(pick(rng, [0, 0.1]), 1, shape)).astype(dtype)
        return with_specials(rng, x, [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40])
    size, highest = max(math.prod(shape), 1), np.iinfo(dtype).max
    bound = max(min(highest // size, pick(rng, [100, highest])), 1)
    x = np.array(rng.integers(-bound if np.iinfo(dtype).min else 0, bound, shape, dtype, endpoint=True))
    if size > highest:
        x.reshape(-1)[rng.permutation(size)[highest:]] = 0
    return x


def logits_of(rng, shape, dtype):
    x = np.array(rng.normal(pick(rng, [0, -300, 300]), pick(rng, [1, 6]), shape)).astype(dtype)
    return with_specials(rng, x, [-np.inf] * 6 + [np.nan, np.inf])


def axis_for(rng, rank):
    return np.array(rng.integers(-rank, rank), pick(rng, [np.int32, np.int64]))


def reduction_call(values, dtypes, rng, size):
    rank = pick(rng, [1, 2, 2, 2, 3, 3, 4, 5] + [0] * (size < 4))
    x = values(rng, shape_of(rng, size, rank), pick(rng, dtypes))
    several = np.flatnonzero(rng.random(rank) < 0.5)
    several = rng.permutation(several - rank * rng.integers(2, size=several.size))
    axis = pick(rng, [None, several, several, *[axis_for(rng, rank) for _ in range(4 if rank else 0)]])
    return [x, axis], {"keep_dims": bool(rng.integers(2))}


def rounded_once(x, dtype):
    """ml_dtypes goes through float32, which would round twice; this rounds to the dtype's grid first."""
    info = ml_dtypes.finfo(dtype)
    step = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
    return np.asarray(np.ldexp(np.rint(np.ldexp(x, -step)), step)).astype(dtype)


def in_groups(x, size):
    """Splits the last axis into groups, padding the last of them with zeros."""
    groups = -(-x.shape[-1] // size)
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, groups * size - x.shape[-1])]).reshape(*x.shape[:-1], groups, size)


def ordered_sum(rows):
    length = rows.shape[-1]
    if length > BLOCK:
        whole = (length - 1) // BLOCK * BLOCK
        blocks = ordered_sum(in_groups(rows[..., :whole], BLOCK)), ordered_sum(rows[..., None, whole:])
        return ordered_sum(np.concatenate(blocks, -1))
    if length > SEQUENTIAL:
        rows = in_groups(rows, LANES).cumsum(-2)[..., -1, :]
    return rows.cumsum(-1)[..., -1] + 0.0 if length else np.zeros(rows.shape[:-1])


def exactly(accumulate, x):
    """An integer sum or running sum, with each half of the terms added apart so that nothing wraps."""
    wide = x.astype(np.uint64 if x.dtype == np.uint64 else np.int64)
    low = accumulate((wide & 0xFFFFFFFF).astype(np.int64))
    high, low = accumulate((wide >> 32).astype(np.int64)) + (low >> 32), low & 0xFFFFFFFF
    least, most = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    sums = high << 32 | low
    if np.any((high < least >> 32) | (high > most >> 32)) or (
        x.itemsize < 8 and np.any((sums < least) | (sums > most))
    ):
        raise Rejected("overflow")
    return sums.astype(x.dtype)


def near(ulps, absolute=0):
    """Allows `ulps` of a dtype's unit, relative to `absolute` + the value. A 16-bit float may be one step off."""

    def compare(found, expected):
        if is_integer(found):
            return same_bits(found, expected)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        info = ml_dtypes.finfo(found.dtype)
        epsilon = {2: float(info.eps), 4: ulps * 2.0**-23, 8: ulps * 2.0**-48}[found.itemsize]
        floor = min(epsilon, ulps * 2.0**-23) * absolute + 2 * float(info.smallest_subnormal)
        np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=epsilon, atol=floor)

    return compare


def close_sums(found, expected):
    """TensorFlow adds in another order, and cancellation leaves the rounding of the partial sums in a float64."""
    near(*((500, 1000) if found.dtype == np.float64 else (1, 0.001)))(found, expected)


def same_values(found, expected):
    """TensorFlow's choice between 0 and -0 depends on their order."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert (found == expected).all()


def reduce_axes(reduce_rows, x, axis=None, *, keep_dims=False, **attrs):
    axes = sorted(range(x.ndim) if axis is None else (int(each) % x.ndim for each in np.ravel(axis)))
    shape = [1 if at in axes else size for at, size in enumerate(x.shape) if keep_dims or at not in axes]
    rows = np.moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
    rows = rows.reshape(math.prod(shape), math.prod(x.shape[at] for at in axes))
    with np.errstate(all="ignore"):
        results = reduce_rows(rows, **attrs)
    return results.reshape((*results.shape[:-1], *shape))


def reduction(op, values, dtypes, more_attrs=lambda rng: {}, **comparisons):
    """Registers a model that reduces the last axis of a matrix."""

    def call(rng, size):
        inputs, attrs = reduction_call(values, dtypes, rng, size)
        return inputs, attrs | more_attrs(rng)

    return lambda reduce_rows: oracle(op, call, **comparisons)(partial(reduce_axes, reduce_rows))


@reduction("Sum", addable, REALS, tensorflow=close_sums)
def total(rows):
    if is_integer(rows):
        return exactly(partial(np.sum, axis=1), rows)
    return rounded_once(ordered_sum(rows.astype(float)), rows.dtype)


@reduction("Mean", addable, FLOATS, tensorflow=close_sums)
def mean(rows):
    return rounded_once(ordered_sum(rows.astype(float)) / rows.shape[1], rows.dtype)


def multipliable(rng, shape, dtype):
    """Values none of whose products overflow an integer dtype, or go far out of float32's range."""
    size = max(math.prod(shape), 1)
    signs = np.array(rng.choice([1, 1 if dtype in INTEGERS and not np.iinfo(dtype).min else -1], shape))
    if dtype not in INTEGERS:
        x = np.array(signs * np.exp(rng.normal(0, 2 / math.sqrt(size), shape))).astype(dtype)
        return with_specials(rng, x, [np.nan, np.inf, -np.inf, 0.0, -0.0])
    x = signs.astype(dtype)
    if x.size:
        x.reshape(-1)[rng.integers(size, size=4 * x.itemsize)] = rng.choice([0, *[2, 3] * 30], 4 * x.itemsize)
    return x


def exact_products(accumulate, x):
    """An integer product or running product. That of int64 is right unless a float one shows that it wrapped."""
    wrapped = accumulate(x.astype(np.uint64 if x.dtype == np.uint64 else np.int64))
    if np.any(wrapped.astype(x.dtype) != wrapped) or np.any(abs(accumulate(x.astype(float)) - wrapped) > 2.0**63):
        raise Rejected("overflow")
    return wrapped.astype(x.dtype)


@reduction("Prod", multipliable, REALS, compare=near(64), tensorflow=near(64))
def product(rows):
    if is_integer(rows):
        return exact_products(partial(np.prod, axis=1), rows * rows.all(1, keepdims=True))
    return rounded_once(rows.astype(np.longdouble).prod(1).astype(float), rows.dtype)


def variances(rows, ddof):
    wide = rows.astype(float)
    distances = wide - ordered_sum(wide)[:, None] / rows.shape[1]
    return ordered_sum(distances * distances) / max(rows.shape[1] - ddof, 0)


def with_ddof(rng):
    return {"ddof": int(rng.integers(3))}


@reduction("Var", addable, FLOATS, with_ddof, tensorflow=None)
def variance(rows, ddof=0):
    return rounded_once(variances(rows, ddof), rows.dtype)


@reduction("Std", addable, FLOATS, with_ddof, tensorflow=None)
def deviation(rows, ddof=0):
    return rounded_once(np.sqrt(variances(rows, ddof)), rows.dtype)


def flags(rng, shape, dtype):
    """Often all but a few are alike."""
    return np.array((rng.random(shape) < pick(rng, [0.5, 0.01, 1 / max(math.prod(shape), 1)])) ^ (rng.random() < 0.5))


@reduction("Any", flags, [bool])
def any_true(rows):
    return rows.any(1)


@reduction("All", flags, [bool])
def all_true(rows):
    return rows.all(1)


def highest_float(rows):
    highest = rows.max(1, initial=-np.inf)
    return np.where(highest == 0, np.where(np.signbit(rows).all(1), -0.0, 0.0), highest)


@reduction("Max", comparable, REALS, tensorflow=same_values)
def maximum(rows):
    if is_integer(rows):
        return rows.max(1, initial=np.iinfo(rows.dtype).min)
    return highest_float(rows.astype(float)).astype(rows.dtype)


@reduction("Min", comparable, REALS, tensorflow=same_values)
def minimum(rows):
    if is_integer(rows):
        return rows.min(1, initial=np.iinfo(rows.dtype).max)
    return (-highest_float(-rows.astype(float))).astype(rows.dtype)


@reduction("LogSumExp", logits_of, FLOATS, compare=near(3, absolute=1), tensorflow=near(3, absolute=1))
def log_sum_exp(rows):
    wide = rows.astype(float)
    shift = np.nan_to_num(wide.max(1, initial=-np.inf), nan=0, posinf=0, neginf=0)
    return rounded_once(np.log(np.exp(wide - shift[:, None]).sum(1)) + shift, rows.dtype)


def arg_extreme_call(short_types, rng, size):
    x = comparable(rng, shape_of(rng, max(size, 1), rng.integers(1, 4)), pick(rng, [*REALS, bool]))
    output_type = pick(rng, ["int64", "int32", *short_types * (x.size < 2**15)])
    return [x, axis_for(rng, x.ndim)], {"output_type": output_type}


@oracle("ArgMax", partial(arg_extreme_call, ["int16", "uint16"]))
def arg_max(x, dimension, *, output_type="int64"):
    return np.asarray(np.argmax(x if is_integer(x) else x.astype(float), int(dimension))).astype(output_type)


@oracle("ArgMin", partial(arg_extreme_call, []))
def arg_min(x, dimension, *, output_type="int64"):
    return arg_max(~x if is_integer(x) else -x, dimension, output_type=output_type)


def scan_call(values, rng, size):
    x = values(rng, shape_of(rng, size, rng.integers(1, 4)), pick(rng, REALS))
    return [x, axis_for(rng, x.ndim)], {"exclusive": rng.random() < 0.3, "reverse": rng.random() < 0.3}


def delayed(x, first=0):
    """Moves everything one place along the last axis."""
    return np.concatenate([np.full_like(x[..., :1], first), x[..., :-1]], -1)


def ordered_cumsum(rows):
    within = in_groups(rows, min(RUN, rows.shape[-1])).cumsum(-1)
    sums = delayed(within[..., -1].cumsum(-1))[..., None] + within
    return sums.reshape(*rows.shape[:-1], -1)[..., : rows.shape[-1]]


@oracle("Cumsum", partial(scan_call, addable), tensorflow=close_sums)
@np.errstate(all="ignore")
def cumsum(x, axis, *, exclusive=False, reverse=False):
    if x.size == 0:
        return x
    step = -1 if reverse else 1
    rows = np.moveaxis(x, int(axis), -1)[..., ::step]
    if is_integer(x):
        sums = exactly(partial(np.cumsum, axis=-1), delayed(rows) if exclusive else rows)
    else:
        sums = rounded_once(ordered_cumsum(rows.astype(float)), x.dtype)
        sums = delayed(sums) if exclusive else sums
    return np.moveaxis(sums[..., ::step], -1, int(axis))


@oracle("Cumprod", partial(scan_call, multipliable), compare=near(1), tensorflow=near(64))
@np.errstate(all="ignore")
def cumprod(x, axis, *, exclusive=False, reverse=False):
    step = -1 if reverse else 1
    rows = np.moveaxis(x, int(axis), -1)[..., ::step]
    rows = delayed(rows, 1) if exclusive else rows
    if is_integer(x):
        products = exact_products(partial(np.cumprod, axis=-1), rows)
    else:
        products = rounded_once(rows.astype(float).cumprod(-1), x.dtype)
    return np.moveaxis(products[..., ::step], -1, int(axis))


def softmax_call(rng, size):
    return [logits_of(rng, shape_of(rng, size, pick(rng, [1, 2, 2, 2, 3])), pick(rng, FLOATS))], {}


def shifted(logits):
    wide = logits.astype(float)
    return wide - wide.max(-1, keepdims=True, initial=-np.inf)


@oracle("Softmax", softmax_call, compare=near(64), tensorflow=near(64))
@np.errstate(all="ignore")
def softmax(logits):
    weights = np.exp(shifted(logits))
    return rounded_once(weights / weights.sum(-1, keepdims=True), logits.dtype)


@oracle("LogSoftmax", softmax_call, compare=near(3, absolute=1), tensorflow=near(64, absolute=1))
@np.errstate(all="ignore")
def log_softmax(logits):
    wide = shifted(logits)
    return rounded_once(wide - np.log(np.exp(wide).sum(-1, keepdims=True)), logits.dtype)
