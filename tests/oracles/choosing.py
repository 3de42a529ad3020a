"""Integers with bounds of their own, permutations, choices and a graph's neighbours."""

import itertools
import math

import numpy as np

from . import Rejected, oracle, sampling
from .random import REDRAW_KEY_STEP, fair_distance, random_seed
from .shape import INDICES, random_shape, random_tensor
from .streams import seeded, uniform_doubles, words

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


def below(seed, spans):
    """floor(u * span) in Python's integers, for a `u` of 128 bits."""
    key, counter = seeded(seed)
    digits = [words((key + d * REDRAW_KEY_STEP, counter), spans.size).astype(object) for d in range(4)]
    uniforms = sum(digit << 32 * (3 - d) for d, digit in enumerate(digits))
    return (uniforms * spans.ravel().astype(object) >> 128).reshape(spans.shape)


def shape_of(size):
    return () if size is None else tuple(np.ravel(size).tolist())


def limits_of(dtype):
    return (0, 1) if dtype == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def integers_call(rng, size):
    shape, dtype = random_shape(rng, min(size, 70_000)), rng.choice([*INTEGERS, "int64", "int64", "uint64", "bool"])
    least, most = limits_of(dtype)
    endpoint = bool(rng.random() < 0.5) or most == 2**64 - 1
    width = min(2 ** int(rng.choice([rng.integers(65), 21, 22, 32, 54, 64])), most - least)
    middle = least + int(rng.random() * (most - least - width)) + width // 2 if rng.random() < 0.5 else 0
    middle = min(max(middle, least + width // 2), most - (width - width // 2))

    def bound(reach, more=0):
        own = [n if rng.random() < 0.7 else 1 for n in shape[rng.integers(len(shape) + 1) :]]
        steps = np.maximum(rng.integers(-1000, 1001, own), 0).astype(object)
        values = np.asarray(middle + more + reach * (1000 - steps) // 1000, object)
        ends = values.min(initial=0), values.max(initial=0)
        fits = [name for name in INTEGERS if limits_of(name)[0] <= ends[0] and ends[1] <= limits_of(name)[1]]
        return values.astype(rng.choice(fits))

    bounds = [bound(-(width // 2)), bound(width - width // 2, not endpoint)]
    bounds = [bounds[1], None] if middle >= 0 and rng.random() < 0.2 else bounds
    given = np.array(shape, rng.choice(INDICES)) if rng.random() < 0.7 else None
    return [*bounds, given, random_seed(rng)], {"dtype": str(dtype), "endpoint": endpoint}


@oracle("Integers", integers_call, tensorflow=None)
def integers(low, high, size, seed, dtype="int64", endpoint=False):
    low, high = (np.zeros((), int), low) if high is None else (low, high)
    shape = np.broadcast_shapes(low.shape, high.shape, shape_of(size))
    low, high = (np.broadcast_to(bound, shape).ravel().astype(object) for bound in (low, high))
    least, most = limits_of(dtype)
    if ((low < least) | (high + endpoint <= low) | (high + endpoint > most + 1)).any():
        raise Rejected("bad_parameter")
    return (low + below(seed, high - low + endpoint)).astype(dtype).reshape(shape)


def swap_distances(seed, lefts):
    stream = seeded(seed)
    pairs = zip(words(stream, len(lefts)).tolist(), lefts, strict=True)
    return [fair_distance(stream, i, word, left) for i, (word, left) in enumerate(pairs)]


def first_of_shuffle(distances):
    moved = {}
    for i, distance in enumerate(distances):
        moved[i], moved[i + distance] = moved.get(i + distance, i + distance), moved.get(i, i)
    return [moved[i] for i in range(len(distances))]


def random_size(rng, most):
    """Of no more than `most` elements."""
    count = int(rng.choice([most, rng.integers(most + 1), most // 40]))
    sizes = [count, [count], [count // 3, 3], *[None] * (most > 0)]
    size = sizes[rng.integers(len(sizes))]
    return None if size is None else np.array(size, rng.choice(INDICES))


def distinct_call(rng, size):
    size = min(size, 20_000)
    n = int(rng.choice([size, size, 5 * size, 10**9 if size < 3000 else 10**6, 2**40 if size < 300 else size]))
    return [np.array(n, "int64" if n >= 2**31 else rng.choice(INDICES)), random_size(rng, size), random_seed(rng)], {}


@oracle("DistinctIntegers", distinct_call, tensorflow=None)
def distinct_integers(n, size, seed):
    lefts = [int(n) - i for i in range(math.prod(shape_of(size)))]
    return np.array(first_of_shuffle(swap_distances(seed, lefts)), np.int64).reshape(shape_of(size))


def permuted_call(rng, size):
    x = random_tensor(rng, random_shape(rng, min(size, 70_000)))
    axis = {"axis": int(rng.integers(-x.ndim, x.ndim))} if x.ndim and rng.random() < 0.8 else {}
    return [x, random_seed(rng)], axis


@oracle("Permuted", permuted_call, tensorflow=None)
def permuted(x, seed, axis=None):
    if x.size == 0:
        return x
    length, inner = (x.size, 1) if axis is None else (x.shape[axis], math.prod(x.shape[axis:][1:]))
    order = list(range(x.size))
    for i, distance in enumerate(swap_distances(seed, [length - i // inner % length for i in order])):
        order[i], order[i + distance * inner] = order[i + distance * inner], order[i]
    return x.ravel()[order].reshape(x.shape)


def population(rng, size):
    """A tensor or a number, an axis, and the number of items."""
    shape = random_shape(rng, min(size, 20_000))
    if not shape or rng.random() < 0.3:
        return np.array(min(size, 20_000), rng.choice(INDICES)), 0, min(size, 20_000)
    axis = int(rng.integers(-len(shape), len(shape)))
    return random_tensor(rng, shape), axis, shape[axis]


def permutation_call(rng, size):
    x, axis, _ = population(rng, size)
    return [x, random_seed(rng)], {"axis": axis}


@oracle("Permutation", permutation_call, tensorflow=None)
def permutation(x, seed, axis=0):
    count = x.shape[axis] if x.ndim else x
    order = distinct_integers(count, count, seed)
    return x.take(order, axis) if x.ndim else order


def random_probabilities(rng, count):
    p = rng.random(count) ** 4 + 1e-9
    return (p / p.sum()).astype(rng.choice(["float32", "float64"]))


def weighted_call(rng, size):
    inputs = [random_probabilities(rng, size + 1), random_size(rng, min(size + 1, 20_000)), random_seed(rng)]
    return inputs, {"replace": bool(rng.random() < 0.5)}


@oracle("WeightedIntegers", weighted_call, tensorflow=None)
def weighted_integers(p, size, seed, replace=True):
    if not (p >= 0).all():
        raise Rejected("bad_parameter")
    if abs(p.sum(dtype=np.float64) - 1) > np.finfo(p.dtype).eps ** 0.5:
        raise Rejected("sum_not_one")
    draw = sampling.stateless_multinomial if replace else sampling.sample_without_replacement
    return draw(p[None], math.prod(shape_of(size)), seed, normalized=True).reshape(shape_of(size))


def choice_call(rng, size):
    a, axis, count = population(rng, size)
    p = random_probabilities(rng, count) if count and rng.random() < 0.4 else None
    attrs = {"replace": bool(rng.random() < 0.5), "axis": axis, "shuffle": bool(rng.random() < 0.5)}
    return [a, random_size(rng, count), p, random_seed(rng)], attrs


@oracle("Choice", choice_call, tensorflow=None)
def choice(a, size, p, seed, replace=True, axis=0, shuffle=True):
    count = np.asarray(a.shape[axis] if a.ndim else a)
    if p is not None:
        picks = weighted_integers(p, size, seed, replace)
    else:
        picks = integers(count, None, size, seed) if replace else distinct_integers(count, size, seed)
    return np.asarray(a.take(picks, axis)) if a.ndim else picks


def categorical_call(rng, size):
    rows, classes = sampling.random_shape(rng, size)
    batch = [(), (rows,), (rows // 3, 3)][rng.integers(3)]
    return [sampling.random_logits(rng, math.prod(batch), classes).reshape(*batch, classes), random_seed(rng)], {}


@oracle("Categorical", categorical_call, tensorflow=None)
def categorical(logits, seed):
    return sampling.stateless_multinomial(logits.reshape(-1, logits.shape[-1]), 1, seed).reshape(logits.shape[:-1])


def neighbors_call(rng, size):
    degrees = rng.choice([0, 1, 2, 7, 30, *[3000] * (size > 1000)], rng.integers(1, 12))
    offsets = np.cumsum([0, *degrees]).astype(rng.choice(INDICES))
    count = int(rng.choice([0, 1, 1, 2, 5, 25, 1500 if size > 1000 else 3]))
    weights = None
    if rng.random() < 0.5:
        size, dtype = size // 50 + 1, rng.choice(["float32", "float64"])
        weights = (rng.random(offsets[-1]) ** 3 * (rng.random(offsets[-1]) < 0.8)).astype(dtype)
    rows = rng.integers(len(degrees), size=min(size, 40_000) // (count + 1) + (size > 0), dtype=rng.choice(INDICES))
    inputs = [offsets, rows, np.array(count, rng.choice(INDICES)), weights, random_seed(rng)]
    return inputs, {"replace": bool(rng.random() < 0.4)}


def weighted_edges(weights, uniforms, replace):
    """Inverts the cdf, with the edges in the left-to-right order of the leaves of a binary heap."""
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise Rejected("invalid_weight")
    order = np.roll(np.arange(len(weights)), len(weights) - 2 ** (len(weights) - 1).bit_length())
    weights = weights[order].astype(np.float64)
    for uniform in itertools.takewhile(lambda _: weights.any(), uniforms):
        cdf = weights.cumsum()
        found = cdf.searchsorted(uniform * cdf[-1], "right")
        weights[found] *= replace
        yield order[found]


@oracle("SampleNeighbors", neighbors_call, tensorflow=None)
def sample_neighbors(offsets, rows, num_samples, weights, seed, replace=False):
    if weights is not None and len(weights) != offsets[-1]:
        raise Rejected("weight_for_each_edge")
    for row in rows.tolist():
        if not 0 <= row < len(offsets) - 1:
            raise Rejected("index_out_of_range")
        if not 0 <= offsets[row] <= offsets[row + 1] <= offsets[-1]:
            raise Rejected("bad_offsets")
    y = np.full((len(rows), int(num_samples)), -1, np.int64)
    lefts = np.diff(offsets)[rows, None] - np.arange(num_samples) * (not replace)
    distances, uniforms = below(seed, np.maximum(lefts, 1)), uniform_doubles(words(seeded(seed), 2 * y.size))
    for i, row in enumerate(rows):
        if weights is not None:
            own = uniforms.reshape(y.shape)[i]
            picks = list(weighted_edges(weights[offsets[row] : offsets[row + 1]], own, replace))
        else:
            picks = distances[i, lefts[i] > 0].tolist()
            picks = picks if replace else first_of_shuffle(picks)
        y[i, : len(picks)] = offsets[row] + np.array(picks, np.int64)
    return y
