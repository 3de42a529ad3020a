"""Drawing classes from logits."""

import ml_dtypes
import numpy as np

from . import Rejected, oracle
from .streams import seeded, uniform_doubles, words

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
INDICES = [np.int32, np.int64]


def uniforms(stream, rows, count):
    return uniform_doubles(words(stream, 2 * rows * count)).reshape(rows, count)


def row_uniforms(seed, rows, count):
    if seed.ndim == 1:
        return uniforms(seeded(seed), rows, count)
    return np.array([uniforms(seeded(own), 1, count) for own in seed]).reshape(rows, count)


def reject_first_row(faults):
    """`faults` maps each code to the rows that have it. Within a row, the first code wins."""
    found = np.argwhere(np.array(list(faults.values())).T)
    if len(found):
        raise Rejected(list(faults)[found[0, 1]])


def faults_of(logits, normalized=False):
    least = 0 if normalized else -np.inf
    return {
        "invalid_weight" if normalized else "invalid_logit": ~((logits >= least) & (logits < np.inf)).all(1),
        "nothing_to_draw": (logits == least).all(1),
    }


@np.errstate(all="ignore")
def weights_of(logits, normalized=False):
    logits = logits.astype(np.float64)
    reject_first_row(faults_of(logits, normalized))
    peaks = logits.max(1, keepdims=True)
    return np.ldexp(logits, -np.frexp(peaks)[1]) if normalized else np.exp(logits - peaks)


def inverse_cdf(weights, uniform):
    cdf = weights.cumsum(1)
    targets = uniform * cdf[:, -1:]
    if uniform.shape[1] <= min(len(cdf), 16):
        return (cdf[:, None, :] <= targets[:, :, None]).sum(2)
    found = [row.searchsorted(own, "right") for row, own in zip(cdf, targets, strict=True)]
    return np.array(found).reshape(uniform.shape)


def random_shape(rng, size):
    classes = rng.choice([rng.integers(1, 70), np.exp(rng.uniform(0, np.log(size + 1))), size / rng.integers(1, 4)])
    classes = max(int(classes), 1)
    return min(size // classes + rng.integers(2), 20_000), classes


@np.errstate(all="ignore")
def random_logits(rng, rows, classes, normalized=False):
    logits = rng.standard_normal((rows, classes), np.float32) * rng.choice([0, 0.1, 2, 2, 8, 40])
    logits += rng.choice([0, 0, 0, -31, 50, -120, 3000]) + np.linspace(0, rng.choice([0, 0, 0, 200, -200]), classes)
    if rng.random() < 0.2:
        logits = logits.round()
    dtype = rng.choice([*FLOATS, np.float32, np.float32])
    if normalized:
        logits = np.exp(logits - logits.max(1, keepdims=True))
    if rng.random() < 0.4:
        run = rng.choice([1, 1500])
        masked = (rng.random((rows, classes // run + 1)) < rng.choice([0.1, 0.99])).repeat(run, 1)[:, :classes]
        masked[np.arange(rows), logits.argmax(1)] = False
        logits[masked] = 0 if normalized else rng.choice([-np.inf, -np.inf, -1e9, -3e38])
    return logits.astype(dtype)


def random_count(rng, size, rows):
    most = size // max(rows, 1) + 2
    return rng.choice(INDICES)(rng.choice([1, 1, rng.integers(5), np.exp(rng.uniform(0, np.log(most))), most]))


def random_seed(rng, rows):
    shape = (rows, 2) if rows <= 100 and rng.random() < 0.3 else 2
    return rng.integers(-(2**31), 2**31, shape).astype(rng.choice(INDICES))


def random_attrs(rng):
    return {"output_dtype": str(rng.choice(["int32", "int64"])), "normalized": bool(rng.random() < 0.2)}


def stateless_call(rng, size):
    (rows, classes), attrs = random_shape(rng, size), random_attrs(rng)
    logits = random_logits(rng, rows, classes, attrs["normalized"])
    return [logits, np.array(random_count(rng, size, rows)), random_seed(rng, rows)], attrs


@oracle("StatelessMultinomial", stateless_call)
def stateless_multinomial(logits, num_samples, seed, output_dtype="int64", normalized=False):
    weights = weights_of(logits, normalized)
    return inverse_cdf(weights, row_uniforms(seed, len(logits), int(num_samples))).astype(output_dtype)


def stateful_call(rng, size):
    inputs, attrs = stateless_call(rng, size)
    return inputs[:2], attrs | {"seed": int(rng.integers(1, 2**63)), "seed2": int(rng.integers(-(2**63), 2**63))}


@oracle("Multinomial", stateful_call)
def multinomial(logits, num_samples, seed=0, seed2=0, output_dtype="int64", normalized=False):
    """An instance's first call."""
    weights = weights_of(logits, normalized)
    return inverse_cdf(weights, uniforms((seed, seed2 << 64), len(logits), int(num_samples))).astype(output_dtype)


def by_axis_call(rng, size):
    rows, classes = random_shape(rng, size)
    logits = random_logits(rng, rows, classes)
    attrs = {"seed": int(rng.integers(1, 2**63)), "batch_axis": int(rng.choice([1, 1, -1, 0, -2]))}
    if classes > 128 or rng.random() < 0.5:
        narrow = ["int8", "uint8", "int16", "float16", "bfloat16"] if classes <= 128 else []
        attrs["dtype"] = str(rng.choice(["int32", "int64", "uint32", "float32", "float64", *narrow]))
    return [logits.T.copy() if attrs["batch_axis"] % 2 else logits, np.array(random_count(rng, size, rows))], attrs


@oracle("RandomMultinomial", by_axis_call, tensorflow=None)
def random_multinomial(logits, num_samples, seed=0, batch_axis=1, dtype=None):
    draws = multinomial(np.moveaxis(logits, batch_axis, 0), num_samples, seed)
    return np.moveaxis(draws, 0, batch_axis).astype(dtype or logits.dtype)


def distinct_call(rng, size):
    (logits, _, seed), attrs = stateless_call(rng, size // 4)
    most = (logits > (0 if attrs["normalized"] else -np.inf)).sum(1).min(initial=logits.shape[1])
    count = rng.choice([rng.integers(min(most, 5) + 1), np.exp(rng.uniform(0, np.log(most))), most])
    return [logits, np.array(count, rng.choice(INDICES)), seed], attrs


@oracle("SampleWithoutReplacement", distinct_call, tensorflow=None)
@np.errstate(all="ignore")
def sample_without_replacement(logits, num_samples, seed, output_dtype="int64", normalized=False):
    logits = logits.astype(np.float64)
    faults = faults_of(logits, normalized)
    logits = np.log(logits) if normalized else logits
    reject_first_row(faults | {"too_few_classes": (logits > -np.inf).sum(1) < num_samples})
    noise = -np.log(-np.log(row_uniforms(seed, *logits.shape) + 2.0**-53))
    scores = logits + noise
    rounded_away = noise - (scores - logits)
    return np.lexsort([-rounded_away, -scores])[:, :num_samples].astype(output_dtype)


def filtered_call(rng, size):
    rows, classes = random_shape(rng, size // 4)

    def setting(*values):
        return np.array(rng.choice(values, rows if rng.random() < 0.4 else None)) if rng.random() < 0.6 else None

    temperature = setting(0, 1e-40, 0.3, 0.7, 0.7, 1, 1, 5, 5, np.inf)
    top_k = setting(0, 1, 2, 50, classes // 40, classes // 2, classes - 1, classes, 2**40)
    top_p, min_p = setting(0, 0.1, 0.47, 0.9, 0.9, 0.999, 1), setting(0, 1e-6, 1e-3, 0.05, 1)
    inputs = [random_logits(rng, rows, classes), random_seed(rng, rows), temperature, top_k, top_p, min_p]
    return inputs, {"output_dtype": random_attrs(rng)["output_dtype"]}


@np.errstate(all="ignore")
def filtered(logits, temperature=None, top_k=None, top_p=None, min_p=None):
    """The logits over the temperature, with -inf for each class that is cut."""
    logits = logits.astype(np.float64 if logits.dtype == np.float64 else np.float32)
    rows, classes = logits.shape
    temperature, top_k, top_p, min_p = (
        np.broadcast_to(off if value is None else value, rows)[:, None]
        for value, off in [(temperature, 1), (top_k, 0), (top_p, 1), (min_p, 0)]
    )
    faults = {
        "bad_temperature": ~(temperature >= 0),
        "bad_top_k": top_k < 0,
        "bad_top_p": ~((top_p >= 0) & (top_p <= 1)),
        "bad_min_p": ~((min_p >= 0) & (min_p <= 1)),
    }
    reject_first_row({code: found[:, 0] for code, found in faults.items()} | faults_of(logits))

    scaled = np.where(logits == -np.inf, logits, logits / temperature.astype(logits.dtype)).astype(np.float64)
    only_maximum = np.where(np.arange(classes) == logits.argmax(1, keepdims=True), 0, -np.inf)
    scaled = np.where(np.isfinite(scaled.max(1, keepdims=True)), scaled, only_maximum)

    places = np.argsort(-logits, 1, kind="stable").argsort(1)
    scaled = np.where((places < top_k) | (top_k == 0), scaled, -np.inf)

    ranked = -np.sort(-scaled, 1)
    mass = np.exp(ranked - ranked[:, :1]).cumsum(1)
    last_kept = (mass[:, :-1] / mass[:, -1:] < top_p).sum(1, keepdims=True)
    floor = np.where(top_p < 1, np.take_along_axis(ranked, last_kept, 1), -np.inf)
    return np.where((scaled >= floor) & (np.exp(scaled - ranked[:, :1]) >= min_p), scaled, -np.inf)


@oracle("SampleLogits", filtered_call, tensorflow=None)
def sample_logits(logits, seed, temperature=None, top_k=None, top_p=None, min_p=None, output_dtype="int64"):
    return stateless_multinomial(filtered(logits, temperature, top_k, top_p, min_p), 1, seed, output_dtype)
