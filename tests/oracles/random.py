"""The fills, shuffling and seed derivation."""

import math
from functools import partial

import ml_dtypes
import numpy as np

from . import oracle, same_bits
from .shape import INDICES, random_shape, random_tensor
from .streams import blocks, encrypt, scramble, seeded, uniform_doubles, uniform_floats, words

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = ["int32", "int64", "uint32", "uint64"]
REDRAW_KEY_STEP = 0x9E3779B97F4A7C15


def random_integers(rng, dtype, shape=()):
    """Small ones, or from the whole range."""
    limits = np.iinfo(dtype)
    low, high = (limits.min, limits.max) if rng.random() < 0.5 else (max(limits.min, -3), 3)
    return np.asarray(rng.integers(low, high, shape, dtype, endpoint=True))


def random_seed(rng, *rows):
    return random_integers(rng, rng.choice(INDICES), (*rows, 2))


def random_key_counter(rng, size, needs_alg=False):
    """Half of the counters carry out of one of their words during the call."""
    counter = int.from_bytes(rng.bytes(16), "little")
    if rng.random() < 0.5:
        counter = (counter | 2 ** int(rng.choice([32, 64, 96, 128])) - 1) - int(rng.integers(size // 4 + 1))
    alg = np.array(rng.choice([1, 3]), rng.choice(INDICES)) if needs_alg or rng.random() < 0.8 else None
    return [random_integers(rng, np.uint64, 1), np.array([counter % 2**64, counter >> 64], np.uint64), alg]


def keyed(key, counter):
    return int(key[0]), int(counter[0]) + (int(counter[1]) << 64)


def shape_input(rng, size):
    return np.array(random_shape(rng, size), rng.choice(INDICES))


def stream_attrs(rng):
    return {"seed": int(rng.integers(1, 2**63)), "seed2": int(rng.integers(-(2**63), 2**63))}


def fill(op, dtypes, default, compare=same_bits, stateful=None):
    """Registers `draw(stream, count, dtype)` as the model of an op, its V2 form and its stateful form's first call."""

    def stateful_call(rng, size):
        return [shape_input(rng, size)], {"dtype": str(rng.choice(dtypes)), **stream_attrs(rng)}

    def seeded_call(rng, size):
        return [shape_input(rng, size), random_seed(rng)], {"dtype": str(rng.choice(dtypes))}

    def keyed_call(rng, size):
        return [shape_input(rng, size), *random_key_counter(rng, size)], {"dtype": str(rng.choice(dtypes))}

    def register(draw):
        def shaped(shape, stream, dtype):
            return draw(stream, math.prod(shape.tolist()), np.dtype(dtype)).astype(dtype).reshape(shape)

        @oracle(op, seeded_call, compare, compare)
        def from_seed(shape, seed, dtype=default):
            return shaped(shape, seeded(seed), dtype)

        @oracle(f"{op}V2", keyed_call, compare, compare)
        def from_key(shape, key, counter, alg=None, dtype=default):
            return shaped(shape, keyed(key, counter), dtype)

        def from_attrs(shape, seed=0, seed2=0, dtype=default):
            return shaped(shape, (seed, seed2 << 64), dtype)

        if stateful:
            oracle(stateful, stateful_call, compare, compare)(from_attrs)
        return draw

    return register


@fill("StatelessRandomUniformFullInt", INTEGERS, "uint64")
def full_integers(stream, count, dtype):
    return words(stream, count * dtype.itemsize // 4).view(dtype)


@fill("StatelessRandomUniform", FLOATS, "float32", stateful="RandomUniform")
def uniforms(stream, count, dtype):
    if dtype == np.float64:
        return uniform_doubles(words(stream, 2 * count))
    steps = 2 ** ml_dtypes.finfo(dtype).nmant
    return words(stream, count) % steps / steps


def close_draws(found, expected):
    """Within 4 ulp or 1e-6. 16-bit draws are rounded from such values, so a few differ by their own last bit."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    ulps, floor = {2: (1, 0), 4: (4, 1e-6), 8: (4, 1e-15)}[found.itemsize]
    limits = ml_dtypes.finfo(found.dtype)
    found, expected = found.astype(np.float64), expected.astype(np.float64)
    ulp = 2.0 ** np.maximum(np.frexp(expected)[1] - 1, limits.minexp) * float(limits.eps)
    assert np.all(abs(found - expected) <= np.maximum(ulps * ulp, floor))
    assert ulps > 1 or np.count_nonzero(found != expected) <= 2 + found.size // 1000


def box_muller(raw, dtype):
    """A row of draws for each block. Each function is computed in float64, then rounded."""
    real = np.float64 if dtype == np.float64 else np.float32
    uniform = (uniform_doubles if dtype == np.float64 else uniform_floats)(raw).astype(np.float64)
    floored = np.maximum(uniform[:, ::2], 2.0**-53 if dtype == np.float64 else ((raw[:, ::2] >> 23) + 0.5) / 2**32)
    radius = np.sqrt(-2 * np.log(floored).astype(real))
    angle = (2 * np.pi * uniform[:, 1::2]).astype(real).astype(np.float64)
    return np.stack([radius * wave(angle).astype(real) for wave in (np.sin, np.cos)], -1).reshape(uniform.shape)


def per_block(dtype):
    return 2 if dtype == np.float64 else 4


@fill("StatelessRandomNormal", FLOATS, "float32", close_draws, "RandomStandardNormal")
def normals(stream, count, dtype):
    return box_muller(blocks(stream, np.arange(-(-count // per_block(dtype)))), dtype).ravel()[:count]


@fill("StatelessTruncatedNormal", FLOATS, "float32", close_draws, "TruncatedNormal")
def truncated_normals(stream, count, dtype):
    size = per_block(dtype)
    groups = -(-count // size)
    kept, filled, waiting, attempt = np.zeros((groups, 2 * size)), np.zeros(groups, int), np.arange(groups), 0
    while waiting.size:
        for draws in box_muller(blocks(stream, waiting * 64 * size + attempt), dtype).T:
            kept[waiting, filled[waiting]] = draws
            filled[waiting] += abs(draws) < 2
        waiting, attempt = waiting[filled[waiting] < size], attempt + 1
    return kept[:, :size].ravel()[:count]


def random_bounds(rng, dtype):
    """The span may have any length in bits, and is often a power of two or next to one."""
    limits = np.iinfo(dtype)
    power = 2 ** int(rng.choice([rng.integers(limits.bits), limits.bits - 1, limits.bits - 2]))
    span = max(power + [-1, 0, 1, power - 1, int(rng.random() * (power - 1))][rng.integers(5)], 1)
    span = min(span, limits.max - limits.min)
    low = int(rng.integers(limits.min, limits.max - span, dtype=dtype, endpoint=True))
    return [np.array(low, dtype), np.array(low + span, dtype)]


def integers_call(rng, size, is_keyed):
    source = random_key_counter(rng, size, needs_alg=True) if is_keyed else [random_seed(rng)]
    bounds = random_bounds(rng, rng.choice(INTEGERS if is_keyed else INDICES))
    return [shape_input(rng, size), *source, *bounds], {"unbiased": bool(rng.random() < 0.7)}


def integers(shape, stream, minval, maxval, unbiased):
    count, unsigned = math.prod(shape.tolist()), np.dtype(f"u{minval.itemsize}")
    span, values = max(int(maxval) - int(minval), 1), 256**minval.itemsize
    raw = full_integers(stream, count, unsigned)
    while unbiased and (unfair := np.flatnonzero(raw >= values - values % span)).size:
        stream = stream[0] + REDRAW_KEY_STEP, stream[1]
        block, place = np.divmod(unfair, 16 // unsigned.itemsize)
        raw[unfair] = blocks(stream, block).view(unsigned)[np.arange(unfair.size), place]
    return (raw % span + minval.astype(unsigned)).view(minval.dtype).reshape(shape)


@oracle("StatelessRandomUniformInt", partial(integers_call, is_keyed=False))
def seeded_integers(shape, seed, minval, maxval, unbiased=True):
    return integers(shape, seeded(seed), minval, maxval, unbiased)


@oracle("StatelessRandomUniformIntV2", partial(integers_call, is_keyed=True))
def keyed_integers(shape, key, counter, alg, minval, maxval, unbiased=True):
    return integers(shape, keyed(key, counter), minval, maxval, unbiased)


def stateful_integers_call(rng, size):
    (shape, _, *bounds), attrs = integers_call(rng, size, is_keyed=False)
    return [shape, *bounds], attrs | stream_attrs(rng)


@oracle("RandomUniformInt", stateful_integers_call)
def first_integers(shape, minval, maxval, seed=0, seed2=0, unbiased=True):
    return integers(shape, (seed, seed2 << 64), minval, maxval, unbiased)


def shuffle_call(rng, size):
    # The model swaps one pair at a time, so long inputs have several columns.
    shape = random_shape(rng, size)
    shape = (50_000, size // 50_000) if shape and shape[0] > 50_000 else shape
    return [random_tensor(rng, shape), *random_key_counter(rng, size)], {"unbiased": bool(rng.random() < 0.7)}


def fair_distance(stream, swap, word, left):
    values = 2**32
    while word >= values - values % left:
        stream, values = (stream[0] + REDRAW_KEY_STEP, stream[1]), 2**64
        word = int(blocks(stream, [swap]).view(np.uint64)[0, 0])
    return word % left


@oracle("StatelessShuffle", shuffle_call)
def shuffle(value, key, counter, alg=None, unbiased=True):
    if value.ndim == 0 or value.size == 0:
        return value
    order, stream = list(range(len(value))), keyed(key, counter)
    for i, word in enumerate(words(stream, len(order)).tolist()):
        j = i + (fair_distance(stream, i, word, len(order) - i) if unbiased else word % (len(order) - i))
        order[i], order[j] = order[j], order[i]
    return value[order]


def stateful_shuffle_call(rng, size):
    inputs, attrs = shuffle_call(rng, size)
    return inputs[:1], attrs | stream_attrs(rng)


@oracle("RandomShuffle", stateful_shuffle_call)
def first_shuffle(value, seed=0, seed2=0, unbiased=True):
    return shuffle(value, [seed], [0, seed2], unbiased=unbiased)


@oracle("StatelessRandomGetKeyCounter", lambda rng, size: ([random_seed(rng)], {}))
def key_and_counter(seed):
    key, high = scramble([seed])
    return key, np.array([0, high[0]], np.uint64)


def fold_in_call(rng, size):
    seed_rows, data_rows = [((), ()), ((size,), ()), ((size,), (size,)), ((), (size,))][rng.integers(4)]
    return [random_seed(rng, *seed_rows), random_integers(rng, rng.choice(INDICES), data_rows)], {}


@oracle("FoldIn", fold_in_call)
def fold_in(seed, data):
    keys, highs = scramble(seed.reshape(-1, 2))
    draws = encrypt(keys, 0, highs).view(data.dtype).reshape(*seed.shape[:-1], 16 // data.itemsize)
    return np.stack(np.broadcast_arrays(draws[..., 0], draws[..., 2] ^ data if data.itemsize == 4 else data), -1)
