"""The distributions, from the same random bits but by each method's textbook form: no squeezes, series or tables."""

import math

import numpy as np
from scipy import special

from . import Rejected, oracle, same_bits
from .random import random_seed
from .shape import INDICES, random_shape
from .streams import blocks, seeded

FLOATS = ["float32", "float64"]
MOST_DRAWS = 12_000  # In a call. It is enough for several threads, and the models are slow.
LARGEST, SMALLEST = np.finfo(float).max, 5e-324
FINITE, NOT_NEGATIVE, POSITIVE = (-LARGEST, LARGEST), (0, LARGEST), (SMALLEST, LARGEST)
INTERVALS = {"(-inf, inf)": FINITE, "[0, inf)": NOT_NEGATIVE, "(0, inf)": POSITIVE, "(0, 1]": (SMALLEST, 1)}
INTERVALS["[0, 1]"] = 0, 1


def bits(seed, positions, substream=0, attempt=0):
    """The two 64-bit words of each position's block."""
    key, counter = seeded(seed)
    return blocks((key, counter + ((substream << 32) + attempt << 64)), positions).view(np.uint64).T


def run_of(dtype, seed, count, substream=0):
    per_block = 16 // np.dtype(dtype).itemsize
    return bits(seed, np.arange(-(-count // per_block)), substream).T.ravel().view(dtype)[:count]


def uniform(words):
    return ((words >> 12) + 0.5) / 2**52


def direction(turn, words):
    sine, cosine = np.sin(np.pi / 2 * (turn - 0.5)), np.cos(np.pi / 2 * (turn - 0.5)) * np.where(words & 1, -1, 1)
    return np.where(words & 2, [cosine, sine], [sine, cosine])


def normal_pairs(first, second):
    return np.sqrt(-2 * np.log(uniform(first))) * direction(uniform(second), second)


def normals(seed, count, substream=0):
    return normal_pairs(*bits(seed, np.arange(-(-count // 2)), substream)).T.ravel()[:count]


def narrow_normals(seed, count):
    first, second = run_of(np.uint32, seed, count + count % 2).reshape(-1, 2).T
    u = (first >> 1).astype(np.float32) + ((second >> 24) + 0.5).astype(np.float32) / 256
    radius = np.sqrt(-2 * np.log(np.minimum(u.astype(float) / 2**31, 1 - 2**-24)))
    return (radius * direction((second & 2**23 - 1 | 1) / 2**23, second & 1 | second >> 22 & 2)).T.ravel()[:count]


def retried(attempt, seed, positions, *columns, substream=0):
    """`attempt(first, second, *columns)` gives NaN where it rejects."""
    out, waiting, number = np.empty(len(positions)), np.arange(len(positions)), 0
    while len(waiting):
        words = bits(seed, positions[waiting], substream, number)
        out[waiting] = attempt(*words, *(column[waiting] for column in columns))
        waiting, number = waiting[np.isnan(out[waiting])], number + 1
    return out


def within(values, domain, usual=None):
    values = np.asarray(usual if values is None else values)
    wide = values.astype(float) if values.dtype.kind == "f" else values
    if not np.all((domain[0] <= wide) & (wide <= domain[1])):
        raise Rejected("bad_parameter")
    return wide


def shape_of(size, *shapes):
    return np.broadcast_shapes(() if size is None else tuple(np.ravel(size).tolist()), *shapes)


def spread(size, *parameters):
    """The result's shape, and the parameters for each of its elements. Each is (values, domain, usual value)."""
    shape = shape_of(size, *(np.shape(values) for values, *_ in parameters))
    checked = [within(*each) for each in parameters]
    if 0 in shape:
        return shape, *(np.ones(0) for _ in parameters)
    return shape, *(np.broadcast_to(each, shape).ravel() for each in checked)


def result_type(dtype, *parameters):
    return dtype or next((each.dtype for each in parameters if each is not None), "float32")


def close(found, expected):
    """Sums and remainders lose some bits near 0, and exponentials in the tails."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    tolerance = 1e-4 if found.dtype == np.float32 else 1e-9
    typical = np.median(np.abs(expected.astype(float))) if expected.size else 0
    np.testing.assert_allclose(found, expected, tolerance, min(tolerance * typical, 1e290) + 1e-37)


def distribution(op, *ranges, compare=close):
    """A range is (low, high) for a parameter's values, with a third item if it is optional. Integers give integers."""

    def call(rng, size):
        shape, dtype, index = random_shape(rng, min(size, MOST_DRAWS)), rng.choice(FLOATS), rng.choice(INDICES)
        inputs, is_shared = [], rng.random() < 0.3
        for low, high, *is_optional in ranges:
            own = [] if is_shared else [n if rng.random() < 0.7 else 1 for n in shape][rng.integers(2) :]
            values = low + (high - low) * rng.random(own) ** 3
            left_out = is_optional and rng.random() < 0.2
            inputs.append(None if left_out else np.asarray(values).astype(index if isinstance(low, int) else dtype))
        attrs = {"dtype": str(rng.choice(FLOATS))} if compare is close and rng.random() < 0.3 else {}
        return [*inputs, np.array(shape, rng.choice(INDICES)), random_seed(rng)], attrs

    return oracle(op, call, compare, tensorflow=None)


def standard(family, shape, seed, dtype="float64"):
    count = math.prod(shape)
    if dtype == "float32" and family == "uniform":
        draws = (run_of(np.uint32, seed, count) >> 8 | 1) / 2**24
    elif family == "normal":
        draws = (narrow_normals if dtype == "float32" else normals)(seed, count)
    else:
        words = run_of(np.uint64, seed, count)
        u = uniform(words)
        draws = {
            "uniform": lambda: u,
            "exponential": lambda: -np.log(u),
            "laplace": lambda: np.log(u) * np.where(words & 1, 1, -1),
            "logistic": lambda: special.logit(u),
            "gumbel": lambda: -np.log(-np.log(u)),
            "cauchy": lambda: np.divide(*direction(u, words)[::-1]),
        }[family]()
    return draws.reshape(shape).astype(dtype)


def standard_call(rng, size):
    family = rng.choice(["uniform", "normal", "exponential", "laplace", "logistic", "gumbel"])
    inputs = [np.array(random_shape(rng, min(size, 6 * MOST_DRAWS)), rng.choice(INDICES)), random_seed(rng)]
    return inputs, {"family": str(family), "dtype": str(rng.choice(FLOATS))}


@oracle("StandardDraw", standard_call, close, tensorflow=None)
def standard_draw(size, seed, family="uniform", dtype="float32"):
    return standard(family, shape_of(size), seed, dtype)


@distribution("StandardCauchy")
def standard_cauchy(size, seed, dtype="float32"):
    return standard("cauchy", shape_of(size), seed, dtype)


def check_call(rng, size):
    x = rng.uniform(0.01, 1, random_shape(rng, size)).astype(rng.choice(FLOATS))
    return [x], {"interval": str(rng.choice(list(INTERVALS)))}


@oracle("CheckRange", check_call, tensorflow=None)
def check_range(x, name="x", interval="(-inf, inf)"):
    within(x, INTERVALS[interval])
    return x


def gamma_parts(given, shapes, seed, substream=0):
    """A draw for a shape of at least 1, and the log of the uniform that a smaller one needs."""
    if given.size == 1 and given == 1:
        return -np.log(uniform(run_of(np.uint64, seed, len(shapes), substream))), np.zeros(len(shapes))

    def judge(x, word, d):
        t = x / (3 * np.sqrt(d))
        log_chance = np.where(d > 1e9, -(x**4) / 108 / d, x * x / 2 + d * (1 - (1 + t) ** 3 + 3 * np.log1p(t)))
        return np.where(np.log((word + 0.5) / 2**32) < log_chance, d * (1 + t) ** 3, np.nan)

    def attempt(first, second, d):
        return judge(normal_pairs(first, second << 20 | second & 3)[0], (first << 20 | second >> 44) & 2**32 - 1, d)

    count, d = len(shapes), shapes + np.where(shapes < 1, 2 / 3, -1 / 3)
    draws = judge(normals(seed, count, substream), run_of(np.uint32, seed, count, substream + 1), d)
    [again] = np.isnan(draws).nonzero()
    draws[again] = retried(attempt, seed, again, d[again], substream=substream + 2)
    return draws, np.where(shapes < 1, np.log(uniform(run_of(np.uint64, seed, count, substream + 3))), 0)


@distribution("StandardGamma", (0.0, 20.0))
def standard_gamma(shape, size, seed, dtype=None):
    dims, shapes = spread(size, (shape, NOT_NEGATIVE))
    draws, logs = gamma_parts(shape, shapes, seed)
    return (draws * np.exp(logs / abs(shapes))).reshape(dims).astype(result_type(dtype, shape))


@distribution("LogGamma", (0.0, 20.0))
def log_gamma(shape, size, seed, dtype=None):
    dims, shapes = spread(size, (shape, NOT_NEGATIVE))
    draws, logs = gamma_parts(shape, shapes, seed)
    return (np.log(draws) + logs / abs(shapes)).reshape(dims).astype(result_type(dtype, shape))


@distribution("Beta", (0.001, 20.0), (0.001, 20.0))
def beta(a, b, size, seed, dtype=None):
    dims, first, second = spread(size, (a, POSITIVE), (b, POSITIVE))
    (x, x_logs), (y, y_logs) = gamma_parts(a, first, seed), gamma_parts(b, second, seed, 4)
    least = np.minimum(first, second)
    lead = (x_logs * (least / first) - y_logs * (least / second)) / least
    return special.expit(np.log(x) - np.log(y) + lead).reshape(dims).astype(result_type(dtype, a))


def try_normal(first, second, low, high):
    x, y = normal_pairs(first, second)
    return np.where((low <= x) & (x <= high), x, np.where((low <= y) & (y <= high), y, np.nan))


def try_offset(first, second, low, width):
    lead = np.maximum(np.minimum(2 / (low + np.sqrt(low * low + 4)), width / 2), 0.125 / width - low)
    offset, likeliest = -np.log(uniform(first)) / (low + lead) % width, np.minimum(lead, width)
    log_chance = -(offset - likeliest) * (offset + likeliest - 2 * lead) / 2
    return np.where(np.log(uniform(second)) < log_chance, offset, np.nan)


@distribution("TruncNormal", (-3.0, 9.0, 0), (0.1, 4.0, 0), (0.0, -5.0, 0), (0.0, 5.0, 0))
def trunc_normal(loc, scale, low, high, size, seed, dtype=None):
    dtype = result_type(dtype, loc, scale, low, high)
    bounds = (low, (-np.inf, LARGEST), -np.inf), (high, (-LARGEST, np.inf), np.inf)
    dims, loc, scale, low, high = spread(size, (loc, FINITE, 0.0), (scale, POSITIVE, 1.0), *bounds)
    within(high >= low, (True, True))
    below, above, width = (low - loc) / scale, (high - loc) / scale, np.clip((high - low) / scale, 1e-300, 1e300)
    near, far, is_mirrored = np.maximum(below, -above).clip(max=1e300), np.maximum(above, -below), below < -above
    is_central, draws = (near <= -0.5) & (far >= 1.5), np.empty(len(loc))
    for lanes, attempt, column in ((is_central, try_normal, far), (~is_central, try_offset, width)):
        draws[lanes] = retried(attempt, seed, lanes.nonzero()[0], near[lanes], column[lanes])
    origin = np.where(is_central, loc, np.where(is_mirrored, high, low))
    return np.clip(origin + np.where(is_mirrored, -scale, scale) * draws, low, high).reshape(dims).astype(dtype)


def pivoted_cholesky(cov):
    """Rows whose transpose times them is `cov`."""
    rounding, rest = np.finfo(cov.dtype).epsneg, cov.astype(float)
    start, factor, left = rest.copy(), np.zeros_like(rest), np.ones(len(cov), bool)
    tolerance = np.sqrt(rounding) * rest.diagonal().max(initial=0).clip(0)
    for row in factor:
        pivot = np.argmax(np.where(left, rest.diagonal(), -np.inf))
        variance = max(rest[pivot, pivot], 0)
        faults = np.stack([abs(start - start.T)[pivot] > tolerance, ~(abs(rest[pivot]) <= variance + tolerance)], 1)
        if faults[left].any():
            raise Rejected(["not_symmetric", "not_semidefinite"][faults[left].argmax() % 2])
        if variance > len(cov) * rounding * abs(start[pivot, pivot]):
            row[left] = rest[pivot, left].clip(-variance, variance) / np.sqrt(variance)
        rest, left[pivot] = rest - np.outer(row, row), False
    return factor


def multivariate_call(rng, size):
    n, dtype = int(rng.choice([1, 2, 3, 8, 13, 40])), rng.choice(FLOATS)
    shape = random_shape(rng, min(size, MOST_DRAWS) // n)
    means, covs = (shape[-1:] if rng.random() < 0.4 and 0 < math.prod(shape[-1:]) < 50 else [] for _ in range(2))
    root = rng.standard_normal((*covs, n, 2 * n))
    inputs = [rng.standard_normal((*means, n)).astype(dtype), (root @ root.swapaxes(-1, -2)).astype(dtype)]
    return [*inputs, np.array(shape, rng.choice(INDICES)), random_seed(rng)], {}


@oracle("MultivariateNormal", multivariate_call, close, tensorflow=None)
def multivariate_normal(mean, cov, size, seed, dtype=None):
    n, dtype = mean.shape[-1], result_type(dtype, mean)
    dims, factors = (*shape_of(size, mean.shape[:-1], cov.shape[:-2]), n), np.zeros(cov.shape)
    within(mean, FINITE)
    if 0 in dims:
        return np.zeros(dims, dtype)
    within(cov, FINITE)
    for matrix in np.ndindex(cov.shape[:-2]):
        factors[matrix] = pivoted_cholesky(cov[matrix])
    draws = normals(seed, math.prod(dims)).reshape(dims)
    return (mean + np.einsum("...i,...ij->...j", draws, factors)).astype(dtype)


class Counts:
    """A law whose chances go as odds**k over the factorials of the cells, `starts + signs * k`."""

    def __init__(self, mode, mean, variance, odds, starts, signs):
        self.mode, self.mean, self.variance, self.odds = np.floor(mode), mean, variance, odds
        self.starts, self.signs = np.broadcast_arrays(*starts, mode)[:-1], signs

    def log_chance(self, lanes, step):
        """That of the mode plus `step`, over the mode's."""
        total = special.xlogy(step, self.odds[lanes])
        for start, sign in zip(self.starts, self.signs, strict=True):
            cell = start[lanes] + sign * self.mode[lanes]
            # By Stirling's formula where the difference of two gammaln would lose too much.
            t = sign * step / (cell + 0.5)
            curve = np.where(abs(t) < 1e-4, t * t * (1 / 2 - t / 6 + t * t / 12), (1 + t) * np.log1p(t) - t)
            far = sign * step * np.log(cell + 0.5) + (cell + 0.5) * curve
            near = special.gammaln(cell + sign * step + 1) - special.gammaln(cell + 1)
            total = total - np.where(cell + sign * step < 0, np.inf, np.where(cell > 1e6, far, near))
        return np.where(np.isnan(total), -np.inf, total)

    def bounds(self, lanes, count):
        """The distribution function at 0 to count - 1."""
        sums = np.exp(self.log_chance(lanes[:, None], np.arange(count) - self.mode[lanes, None])).cumsum(1)
        return sums / sums[:, -1:]

    def attempt(self, first, second, lanes):
        width = 2 * np.sqrt(2 / np.e * (self.variance[lanes] + 0.5)) + 3 - 2 * np.sqrt(3 / np.e)
        step = np.floor(self.mean[lanes] - self.mode[lanes] + 0.5 + width * (uniform(second) - 0.5) / uniform(first))
        return np.where(2 * np.log(uniform(first)) < self.log_chance(lanes, step), step, np.nan)

    def draw(self, seed, is_shared=False, substream=0):
        count = len(self.mode)
        deviation = np.sqrt(self.variance[0]) if count else np.inf
        if is_shared and deviation <= 128 and count >= 128 * (deviation + 4):
            [bounds] = self.bounds(np.zeros(1, int), int(self.mode[0] + 10 * deviation + 20))
            head, rest = run_of(np.uint16, seed, count), uniform(bits(seed, np.arange(count), 1)[0])
            return np.searchsorted(bounds, (head + rest) / 2**16)
        [small], [large], draws = (self.mode < 32).nonzero(), (self.mode >= 32).nonzero(), np.empty(count, np.int64)
        bounds = self.bounds(small, int(2.5 * self.mode[small].max(initial=0)) + 24)
        draws[small] = (bounds < uniform(bits(seed, small, substream)[0])[:, None]).sum(1)
        steps = retried(self.attempt, seed, large, large, substream=substream)
        draws[large] = self.mode[large].astype(np.int64) + steps.astype(np.int64)
        return draws


def are_shared(*parameters):
    return all(np.size(each) == 1 for each in parameters)


def binomial_law(n, p):
    return Counts((n + 1.0) * p, n * p, n * p * (1 - p), p / (1 - p), [0, 1.0 * n], [1, -1])


@distribution("Poisson", (0.0, 200.0, "optional"), compare=same_bits)
def poisson(lam, size, seed):
    dims, rate = spread(size, (lam, (0, 9.223372006484771e18), 1.0))
    return Counts(rate, rate, rate, rate, [0], [1]).draw(seed, are_shared(lam)).reshape(dims)


@distribution("Binomial", (0, 1000), (0.0, 1.0), compare=same_bits)
def binomial(n, p, size, seed):
    dims, trials, chance = spread(size, (n, (0, np.inf)), (p, (0, 1)))
    draws = binomial_law(trials, np.minimum(chance, 1 - chance)).draw(seed, are_shared(n, p))
    return np.where(chance > 0.5, trials.astype(np.int64) - draws, draws).reshape(dims)


@distribution("Hypergeometric", (1000, 0), (400, 1000), (400, 0), compare=same_bits)
def hypergeometric(ngood, nbad, nsample, size, seed):
    dims, *counts = spread(size, *((each, (0, np.inf)) for each in (ngood, nbad, nsample)))
    good, bad, sample = np.array(counts, np.int64)
    within(sample <= good + bad, (True, True))
    rare, taken, total = np.minimum(good, bad), np.minimum(sample, good + bad - sample), 1.0 * (good + bad)
    few, many = 1.0 * np.minimum(rare, taken), 1.0 * np.maximum(rare, taken)
    mean = few * many / total
    variance = mean * (total - few) * (total - many) / (total * (total - 1))
    cells = [0, few, many, total - few - many], [1, -1, -1, 1]
    law = Counts((few + 1) * (many + 1) / (total + 2), mean, variance, np.ones(len(few)), *cells)
    draws = law.draw(seed, are_shared(ngood, nbad, nsample))
    draws = np.where(taken < sample, rare - draws, draws)
    return np.where(rare < good, sample - draws, draws).reshape(dims)


def vectors_call(rng, size):
    """A shape, and rows of probabilities that broadcast to it."""
    categories = int(rng.choice([1, 2, 3, 7, 8, 33]))
    shape = random_shape(rng, min(size, MOST_DRAWS) // categories)
    return shape, rng.dirichlet(np.ones(categories), shape[rng.integers(len(shape) + 1) :]).astype(rng.choice(FLOATS))


def multinomial_call(rng, size):
    shape, pvals = vectors_call(rng, size)
    n = rng.integers(500, size=shape[rng.integers(len(shape) + 1) :], dtype=rng.choice(INDICES))
    return [np.asarray(n), pvals, np.array(shape, rng.choice(INDICES)), random_seed(rng)], {}


@oracle("MultinomialCounts", multinomial_call, tensorflow=None)
def multinomial_counts(n, pvals, size, seed):
    k, shape = pvals.shape[-1], shape_of(size, n.shape, pvals.shape[:-1])
    tolerance, chances = 1e-5 if pvals.dtype == np.float32 else 1e-12 + k * 1e-16, within(pvals, (0, 1))
    others = chances[..., :-1].sum(-1)
    if np.any(others > 1 + tolerance):
        raise Rejected("sum_above_one")
    chances[..., -1] = np.where(abs(chances.sum(-1) - 1) > tolerance, (1 - others).clip(0), chances[..., -1])
    chances = np.broadcast_to(chances, (*shape, k)).reshape(-1, k)
    counts = np.zeros(chances.shape, np.int64)
    counts[:, 0] = np.broadcast_to(within(n, (0, np.inf)), shape).ravel()
    for half in 2 ** np.arange((k - 1).bit_length())[::-1]:
        starts, sums = np.arange(0, k - half, 2 * half), np.add.reduceat(chances, np.arange(0, k, half), 1)
        first, second, totals = sums[:, starts // half], sums[:, starts // half + 1], counts[:, starts]
        law = binomial_law(totals.ravel(), np.nan_to_num(np.minimum(first, second) / (first + second)).ravel())
        lighter = law.draw(seed, substream=int(half)).reshape(totals.shape)
        counts[:, starts] = np.where(first < second, lighter, totals - lighter)
        counts[:, starts + half] = totals - counts[:, starts]
    return counts.reshape(*shape, k)
