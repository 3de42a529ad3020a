"""Hypothesis strategies for calls, valid or not, that know nothing of an op but its spec."""

import ast

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

from graphop.base import dtypes

HUGE = [2**31 - 1, 2**31, 2**32 + 2, 2**40, 2**62]
EDGES = [*HUGE, 2**63 - 1, -(2**31), -(2**32), -(2**63), -1, -2, 0, 64, 65]
SIZES = st.sampled_from([2, 3, 1, 2, 3, 1, 0, 4, 17, 33])
SEEDS = st.integers(0, 2**32).map(np.random.default_rng)
NOT_TENSORS = st.sampled_from([None, "3", {}, [], [[]], [1, [2]], [None], 2**64, 1e39, 1j, True, b"1", range(3), ...])


def rarely(draw, one_in=12):
    return draw(st.integers(1, one_in)) == one_in // 2 + 1  # Not an end of the range, which Hypothesis favours.


def edge_values(dtype):
    kind = dtypes.KINDS[dtype.name]
    if kind == "int":
        limits = np.iinfo(dtype)
        return np.array([limits.min, limits.max, *(n for n in EDGES if limits.min <= n <= limits.max)], dtype)
    if kind == "bool":
        return np.array([False, True])
    limits = ml_dtypes.finfo(dtype)
    sizes = np.array([0, np.inf, np.nan, limits.max, limits.smallest_subnormal], np.float64)
    return np.concatenate([sizes, -sizes]).astype(dtype)


def with_edges(rng, array, count):
    array = array.copy()
    if array.size:
        array.flat[rng.integers(array.size, size=count)] = rng.choice(edge_values(array.dtype), count)
    return array


def can_exist(shape):
    span = np.prod([float(max(size, 1)) for size in shape])
    return len(shape) <= 64 and min(shape, default=0) >= 0 and span < (2**58 if 0 in shape else 50_000)


class Caller:
    """Draws one call. Its few sizes recur in shapes and in values, so that they often agree as the spec requires."""

    def __init__(self, draw, spec):
        self.draw, self.spec, self.rng = draw, spec, draw(SEEDS)
        sizes = draw(st.lists(SIZES, min_size=1, max_size=2))
        self.sizes = [*sizes, 0, draw(st.sampled_from(HUGE))] if rarely(draw, 5) else sizes
        self.names = {}

    def pick(self, choices):
        return self.draw(st.sampled_from(choices))

    def dtype(self, allowed):
        return self.pick(dtypes.RUNNABLE if rarely(self.draw, 40) else [d for d in allowed if d in dtypes.KINDS])

    def run(self):
        return [self.pick(self.sizes) for _ in range(self.pick([1, 2, 1, 2, 0, 3]))]

    def sizes_of(self, dim):
        is_run = isinstance(dim, ast.Starred)
        fresh = self.run() if is_run else [self.pick(self.sizes)]
        match dim.value if is_run else dim:
            case ast.Constant(size):
                return [size]
            case ast.Name(name) if name != "_":
                return self.names.setdefault(name, fresh)
        return fresh

    def tensor(self, port):
        alternative = self.pick(port.alternatives)
        dtype = self.dtype(alternative.dtypes)
        if port.variable and not rarely(self.draw, 40):
            dtype = self.names.setdefault(port.variable, dtype)
        shape = [size for dim in alternative.dims for size in self.sizes_of(dim)]
        shape = self.run() if rarely(self.draw, 30) else shape
        array = self.filled(shape if can_exist(shape) else [size % 3 for size in shape], dtypes.numpy_dtype(dtype))
        if rarely(self.draw, 60):
            return self.draw(NOT_TENSORS)
        return array.tolist() if array.size and rarely(self.draw) else array

    def filled(self, shape, dtype):
        if dtypes.KINDS[dtype.name] == "int":
            numbers = self.pick([range(max(min(self.sizes), 1)), self.sizes, range(-2, 4), [0]])
        else:
            numbers = self.pick([np.arange(5) / 4, np.arange(-12, 12) / 4, [0]])
        array = np.asarray(self.rng.choice(numbers, shape)).astype(dtype)
        return with_edges(self.rng, array, self.pick([1, 1, 5])) if rarely(self.draw, 4) else array

    def argument(self, port):
        if port.optional and rarely(self.draw, 3):
            return None
        return [self.tensor(port) for _ in range(self.pick([2, 1, 3, 0]))] if port.dynamic else self.tensor(port)

    def attr(self, attr, kind):
        if kind.startswith("list["):
            return [self.attr(attr, kind[5:-1]) for _ in self.run()]
        if kind == "dtype":
            return self.names.setdefault(attr.name, self.dtype(attr.choices or dtypes.RUNNABLE))
        if kind == "int" and self.spec.stateful and attr.name == "seed":
            return self.pick([n for n in EDGES if n])  # Zero asks for fresh entropy, which no model can follow.
        numbers = EDGES if rarely(self.draw, 8) else [0, 1, -1, 2, -2]
        return self.pick(attr.choices or {"bool": [False, True], "string": ["", "x"]}.get(kind, numbers))

    def call(self):
        attrs = {name: self.attr(attr, attr.type) for name, attr in self.spec.attrs.items()}
        return [self.argument(port) for port in self.spec.inputs.values()], attrs


@st.composite
def any_calls(draw, spec):
    return Caller(draw, spec).call()


@st.composite
def spoiled_calls(draw, spec, valid_call):
    """A valid call with one input changed, which gets past more of the checks than a call made up at random."""
    caller = Caller(draw, spec)
    inputs, attrs = valid_call(caller.rng, caller.pick([30, 5, 1, 0, 300, 5000]))
    place = draw(st.integers(0, len(inputs) - 1))
    if isinstance(inputs[place], np.ndarray) and not rarely(draw, 4):
        inputs[place] = with_edges(caller.rng, inputs[place], caller.pick([1, 1, 3]))
    else:
        inputs[place] = caller.argument(list(spec.inputs.values())[place])
    return inputs, attrs
