"""Makes up the dtypes, shapes and attrs of a call that meets a spec's conditions.

Inputs are drawn one at a time, and each again until the conditions that it completes hold. No equation is solved:
the draws come from the call's other shapes, and from the two sides of the spec's own comparisons.
"""

import ast
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from graphop.base import dtypes
from graphop.base.errors import Problem
from graphop.spec.attrs import bind_attrs
from graphop.spec.checking import Check
from graphop.spec.evaluator import Unknown
from graphop.spec.inference import Argument, tensors
from graphop.spec.model import Attr, Port, Spec
from graphop.spec.names import dimension_names
from graphop.spec.symbols import Value
from graphop.tools.conformance.values import Shape, filled, pick

# On both sides of the usual widths of vectors, blocks and tiles.
SIZES = sorted({0, 5, 12, 100, 1000, 3000, 6000, *(2**power + step for power in range(1, 13) for step in (-1, 0, 1))})
_SMALL_SIZES = (1, 2, 2, 3, 3, 4, 5, 7)
_MOST_ELEMENTS, _MOST_RESULTS = 20_000, 100_000
_MOST_NUMBERS = 64  # In an input of sizes or axes, each of which the spec may loop over.
_DRAWS_OF_AN_INPUT = 25
_OF_SHAPE = ("shape", "ndim", "size", "len", "is_constant")


class _Step(NamedTuple):
    port: Port | None
    spec: Spec  # With the inputs up to this one, and the conditions that need no others.
    attrs: list[Attr]  # Those that first matter here.


@dataclass
class _Plan:
    steps: list[_Step]
    read: set[str]  # The inputs whose values, and not only shapes, the spec reads.
    terms: list[ast.expr]  # The sides of its comparisons.


def _dims(ports: list[Port]) -> list[ast.expr]:
    return [dim for port in ports for each in port.alternatives for dim in each.dims]


def _names(trees: list[ast.expr]) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _values_read(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name):
            yield name
        case ast.Call(ast.Name(function), [ast.Name(), *_]) if function in _OF_SHAPE:
            pass
        case ast.Call(ast.Name("sample_shape"), [size, *parameters]):
            for part in (size, *(each for each in parameters if not isinstance(each, ast.Name))):
                yield from _values_read(part)
        case ast.Compare(ast.Name(), _, [ast.Name("null")]):
            pass
        case _:
            parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
            yield from (name for part in parts for name in _values_read(part))


@lru_cache(maxsize=256)
def _plan(spec: Spec) -> _Plan:
    inputs, outputs = list(spec.inputs.values()), _dims(list(spec.outputs.values()))
    trees = [*_dims(inputs), *outputs, *(each.tree for each in spec.require.values())]
    read = {name for tree in trees for name in _values_read(tree) if name in spec.inputs}
    inputs.sort(key=lambda port: port.name not in _names(_dims(inputs)) or bool(_dims([port])))
    steps, waiting = [], dict(spec.attrs)
    for count in range(min(len(inputs), 1), len(inputs) + 1):
        known, later = inputs[:count], inputs[count:]
        unknown = {name for port in later for name in (port.name, port.variable, *dimension_names(port))}
        unknown -= {name for port in known for name in (port.name, port.variable, *dimension_names(port))}
        ready = {name: each for name, each in spec.require.items() if not _names([each.tree]) & unknown}
        needed = _names([*_dims(known), *(each.tree for each in ready.values())])
        attrs = [waiting.pop(name) for name in list(waiting) if name in needed or not later]
        part = replace(spec, inputs={port.name: port for port in known}, require=ready) if later else spec
        steps.append(_Step(known[-1] if known else None, part, attrs))
    comparisons = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Compare))
    terms = [side for each in comparisons for side in (each.left, *each.comparators)]
    return _Plan(steps, {name for name in read if not spec.inputs[name].dynamic}, terms)


class Layout:
    """An input whose values the spec reads has them. The others have only a dtype and a shape."""

    def __init__(self, rng: np.random.Generator, spec: Spec, size: int) -> None:
        self.rng, self.spec, self.plan, self.size = rng, spec, _plan(spec), size
        self.arguments: dict[str, Argument] = {}
        self.attrs: dict[str, Any] = {}
        self.extents: list[Shape] = []  # Its shapes, and the sizes that its inputs give.
        self.results = 0  # How many elements its outputs have.
        self.numbers: list[Any] = []  # What the spec's terms come to.
        # These are chosen once, or the calls that are easiest to make valid would crowd out the others.
        optional = (port for port in spec.inputs.values() if port.optional)
        self.left_out = {port.name for port in optional if rng.random() < 0.3 or not port.dtypes}
        self.dtypes: dict[str, str] = {}
        for name, attr in spec.attrs.items():
            if attr.type == "dtype":
                self.choose_dtype(name, attr.choices or dtypes.RUNNABLE)
        for port in spec.inputs.values():
            if port.name not in self.left_out:
                self.choose_dtype(port.variable or f"of {port.name}", port.dtypes)

    def choose_dtype(self, variable: str, allowed: tuple[str, ...]) -> None:
        given = [port for port in self.spec.inputs.values() if port.name not in self.left_out]
        ports = [port for port in (*given, *self.spec.outputs.values()) if port.variable == variable]
        runnable = [name for name in allowed if name in dtypes.KINDS and all(name in port.dtypes for port in ports)]
        if not runnable:
            message = f"no array has a dtype that {variable.removeprefix('of ')} allows"
            raise Problem("no_valid_calls", message, "", self.spec.location)
        self.dtypes.setdefault(variable, pick(self.rng, runnable))

    def draw(self) -> bool:
        """Whether it has found one that the spec accepts."""
        self.arguments, self.extents, self.numbers = {}, [], []
        self.attrs = {name: self.attr(attr, attr.type) for name, attr in self.spec.attrs.items()}
        self.main_shape = self.new_shape(self.size)
        check = None
        for step in self.plan.steps:
            check = next(filter(None, (self.try_step(step, check) for _ in range(_DRAWS_OF_AN_INPUT))), None)
            if check is None:
                return False
            self.learn(check, step.port)
        return True

    def is_full_size(self) -> bool:
        values = (value for argument in self.arguments.values() for value in tensors(argument))
        return 2 * max([self.results, *(math.prod(_shape_of(value)) for value in values)]) >= self.size

    def try_step(self, step: _Step, before: Check | None) -> Check | None:
        self.attrs |= {attr.name: self.attr(attr, attr.type) for attr in step.attrs}
        try:
            attrs = bind_attrs(self.spec, self.attrs)
            if step.port:
                context = before or Check(replace(self.spec, inputs={}, require={}), attrs, {})
                context.names |= attrs
                self.arguments[step.port.name] = self.argument(step.port, context)
            check = Check(step.spec, attrs, {name: self.arguments[name] for name in step.spec.inputs})
            results = [check.output(port) for port in self.spec.outputs.values() if step.spec is self.spec]
        except (Problem, Unknown, OverflowError):
            return None
        counts = [math.prod(size for size in each.shape or () if isinstance(size, int)) for each in results]
        self.results = sum(counts)
        is_dull = 0 in counts and self.size and self.rng.random() < 0.95
        return None if check.problems or is_dull or self.results > _MOST_RESULTS else check

    def learn(self, check: Check, port: Port | None) -> None:
        for value in tensors(self.arguments[port.name]) if port else ():
            numbers = (
                () if value.constant is None or value.constant.size > 8 else tuple(value.constant.ravel().tolist())
            )
            are_sizes = all(type(each) is int and 0 <= each <= _MOST_RESULTS for each in numbers)
            self.extents.append(numbers if numbers and are_sizes else _shape_of(value))
        self.numbers = []
        for term in self.plan.terms:
            with suppress(Problem, Unknown):
                self.numbers.append(check.value(term))

    def new_shape(self, size: int) -> Shape:
        sizes = [size] if self.rng.random() < 0.85 else [size if size < 100 else pick(self.rng, SIZES[2:18])] * 2
        for _ in range(pick(self.rng, [0, 0, 0, 1, 1, 1, 2, 3])):
            other = pick(self.rng, _SMALL_SIZES if self.rng.random() < 0.7 else [*SIZES[1:24], size])
            if math.prod(sizes) * other <= _MOST_ELEMENTS // 2:
                sizes.insert(self.rng.integers(len(sizes) + 1), other)
        return tuple(sizes)

    def some_shape(self) -> Shape:
        """One that is like another of the call's."""
        rng = self.rng
        if not any(self.extents) and rng.random() < 0.85:
            return self.main_shape
        like = pick(rng, [*filter(None, self.extents)] or [self.main_shape])
        cut, small = int(rng.integers(len(like) + 1)), tuple(self.small_sizes())
        stated = [each for each in self.numbers if isinstance(each, tuple) and all(type(n) is int for n in each)]
        ones = tuple(size if rng.random() < 0.5 else 1 for size in like)
        fresh = self.new_shape(pick(rng, [size for size in SIZES[1:] if size <= max(self.size, 5)]))
        related = [like[:cut], like[cut:], like[:cut] + small, small + like[cut:], like[::-1], ones, fresh]
        return pick(rng, [like] * 4 + related + stated * 2)

    def small_sizes(self) -> list[int]:
        return [pick(self.rng, _SMALL_SIZES) for _ in range(pick(self.rng, [0, 1, 1, 2, 3]))]

    def some_integer(self) -> int:
        """An axis, a size, or a number that the spec compares with."""
        rng = self.rng
        like = pick(rng, [*filter(None, self.extents)] or [self.main_shape])
        listed = (each if isinstance(each, tuple) else [each] for each in self.numbers)
        stated = [each for numbers in listed for each in numbers if type(each) is int] or [1]
        size, axis = pick(rng, like), int(rng.integers(-len(like), len(like)))
        others = [int(rng.integers(size + 1)), pick(rng, stated), pick(rng, _SMALL_SIZES), pick(rng, SIZES[1:27])]
        return pick(rng, [size, axis, axis, len(like), *others])

    def attr(self, attr: Attr, kind: str) -> Any:
        rng = self.rng
        if kind == "dtype" and kind == attr.type:
            return self.dtypes[attr.name]
        if kind == "int" and self.spec.stateful and attr.name in ("seed", "seed2"):
            return int(
                rng.integers(1, 2**40)
            )  # 0 would ask for fresh entropy, and so for results that cannot be checked.
        if kind == attr.type and not attr.required and rng.random() < 0.3:
            return attr.default
        if kind.startswith("list["):
            return [self.attr(attr, kind[5:-1]) for _ in self.small_sizes()]
        if attr.choices:
            return pick(rng, attr.choices)
        if kind == "int":
            return self.some_integer() if self.extents else pick(rng, [0, 1, 2])
        words = [node.value for term in self.plan.terms for node in ast.walk(term) if isinstance(node, ast.Constant)]
        usual: dict[str, list[Any]] = {"bool": [False, True], "float": [0.0, 0.25, 0.5, 1.0, 2.0, 7.5, -1.0]}
        usual |= {"dtype": list(dtypes.RUNNABLE), "string": [word for word in words if isinstance(word, str)]}
        shown = [each.given[attr.name] for each in self.spec.examples if attr.name in each.given and not each.fails]
        return pick(rng, usual.get(kind, []) + shown * (kind == attr.type) or [attr.default])

    def argument(self, port: Port, context: Check) -> Argument:
        if port.name in self.left_out:
            return () if port.dynamic else None
        first = self.tensor(port, context)
        if not port.dynamic:
            return first
        shape, others = _shape_of(first), []
        axis = int(self.rng.integers(len(shape) + 1))  # One past the last leaves them all alike.
        for _ in range(pick(self.rng, [0, 1, 1, 2, 4])):
            sizes = (pick(self.rng, [*_SMALL_SIZES, size]) if at == axis else size for at, size in enumerate(shape))
            others.append(Value(first.dtype, tuple(sizes)))
        return first, *others

    def tensor(self, port: Port, context: Check) -> Value:
        dtype, is_read = self.dtypes[port.variable or f"of {port.name}"], port.name in self.plan.read
        dims = pick(self.rng, [each for each in port.alternatives if dtype in each.dtypes]).dims
        may_be_data = any(isinstance(dim, ast.Starred) for dim in dims) and self.rng.random() < 0.5
        numbers = self.some_integers() if is_read and not may_be_data else None
        shape = self.fitted(dims, context, self.some_shape() if numbers is None else (len(numbers),))
        if min(shape, default=0) < 0 or math.prod(shape) > (_MOST_ELEMENTS if numbers is None else _MOST_NUMBERS):
            raise Unknown
        if not is_read:
            return Value(dtype, shape)
        if numbers is None or dtypes.KINDS[dtype] != "int" or self.rng.random() < 0.15:
            return Value.of(filled(self.rng, shape, dtype, self.extents, False), dtype)
        if len(numbers) != math.prod(shape):
            numbers = [self.some_integer() for _ in range(math.prod(shape))]
        return Value.of(dtypes.convert(np.array(numbers, np.int64).reshape(shape), dtype), dtype)

    def some_integers(self) -> list[int]:
        """A shape, some axes, or a number for each axis."""
        rng = self.rng
        like = pick(rng, self.extents or [self.main_shape])
        axes = rng.permutation(len(like)).tolist()
        cut = int(rng.integers(len(like) + 1))
        merged = [*like[:cut], pick(rng, [-1, math.prod(like[cut:])])]
        within = [int(rng.integers(size + 1)) // pick(rng, [1, 2]) for size in like]
        small = [pick(rng, [0, 1, 1, 2, 3, -1]) for _ in like]
        shapes = [list(self.some_shape()) for _ in range(4)]
        return pick(rng, [*shapes, axes, [axis - len(like) for axis in axes[:cut]], axes[:cut], merged, within, small])

    def fitted(self, dims: tuple[ast.expr, ...], context: Check, wanted: Shape) -> Shape:
        """As near to the wanted shape as the port's type allows."""
        free = [dim for dim in dims if context.is_free(dim)]
        singles = sum(not isinstance(dim, ast.Starred) for dim in free)
        spare = list(wanted)
        while len(spare) > singles == len(free):
            spare.remove(min(spare))
        while len(spare) < singles or (singles and len(dims) > 1 and self.rng.random() < 0.3):
            spare.append(pick(self.rng, [1, 2, 3, abs(self.some_integer())]))
        outer, shape = context.names, list[int]()
        context.names = dict(outer)
        try:
            for dim in dims:
                if context.is_free(dim):
                    singles -= not isinstance(dim, ast.Starred)
                    count = len(spare) - singles if isinstance(dim, ast.Starred) else 1
                    sizes, spare = tuple(spare[:count]), spare[count:]
                    if isinstance(name := getattr(dim, "value", dim), ast.Name) and name.id != "_":
                        context.names[name.id] = sizes if isinstance(dim, ast.Starred) else sizes[0]
                    shape += sizes
                else:
                    shape += map(context.concrete, context.run_of(dim))
        finally:
            context.names = outer
        return tuple(shape)


def _shape_of(value: Value) -> Shape:
    return tuple(size for size in value.shape or () if isinstance(size, int))
