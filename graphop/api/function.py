"""`@graphop.function`, with the loop and the conditional that go with it."""

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from graphop.api.graph import Graph
from graphop.api.library import Library
from graphop.base.forks import import_module

if TYPE_CHECKING:
    from graphop.api.tracing import Traced

_MOST_TRACES = 64  # For one set of dtypes and ranks, which differ in the values that Python needed.
_ndarray = np.ndarray


def _tracing() -> Any:
    return import_module("graphop.api.tracing")


class Function:
    """A NumPy function that runs as a graph. It is traced on the first call with each set of dtypes and ranks."""

    def __init__(self, function: Callable[..., Any], library: Library | None) -> None:
        functools.update_wrapper(self, function)
        self.function, self.library, self.signature = function, library, inspect.signature(function)
        parameters = self.signature.parameters.values()
        self._is_simple = all(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
        self._defaults = [(each.name, each.default) for each in parameters]
        self._traces: dict[tuple[Any, ...], list[Traced]] = {}

    def _in_order(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        """One value for each parameter."""
        if self._is_simple and len(given) <= len(self._defaults):
            left = dict(keywords)
            rest = [left.pop(name, default) for name, default in self._defaults[len(given) :]]
            if not left and all(each is not inspect.Parameter.empty for each in rest):
                return (*given, *rest)
        bound = self.signature.bind(*given, **keywords)
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def __call__(self, /, *given: Any, **keywords: Any) -> Any:
        is_in_order = self._is_simple and not keywords and len(given) == len(self._defaults)
        arguments = given if is_in_order else self._in_order(given, keywords)
        key = tuple([(each.dtype, each.ndim) if type(each) is _ndarray else type(each) for each in arguments])
        traces = self._traces.get(key, [])
        for traced in traces:
            if traced.holds_for(arguments):
                return traced.run(arguments)
        if _tracing().is_tracing():
            return self.function(*given, **keywords)
        traced = _tracing().trace_function(self, arguments)
        self._traces[key] = [traced, *traces[: _MOST_TRACES - 1]]
        return traced.run(arguments)

    def graph(self, /, *given: Any, **keywords: Any) -> Graph:
        """The graph for such arguments, with what the function captures as constants."""
        graph: Graph = _tracing().standalone_graph(self, self._in_order(given, keywords))
        return graph

    def __get__(self, instance: Any, _: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str:
        return str(self.function.__qualname__)


def function(plain: Callable[..., Any] | None = None, /, *, library: Library | None = None) -> Any:
    """A decorator that runs a NumPy function as a graph. `library` has any ops of your own that it calls."""
    return functools.partial(function, library=library) if plain is None else Function(plain, library)


def repeat(
    rounds: Any, step: Callable[..., Any], first: Any, until: Callable[[Any], Any] | None = None, collect: bool = False
) -> Any:
    """Calls `step(round, carry)` for the next carry, at most `rounds` times, and gives the last.

    It stops once `until(carry)` holds. With `collect`, the step gives `(carry, kept)`, and this `(carry, stacks)`.
    """
    control = import_module("graphop.frontends.numpy.control")
    if _tracing().is_tracing():
        return control.trace_repeat(rounds, step, first, until, collect)
    carry, kept = control.copied(first), []
    for index in range(rounds):
        carry = step(index, carry)
        if collect:
            carry, values = carry
            kept.append(control.copied(values))
        carry = control.copied(carry)
        if until and until(carry):
            break
    if not collect:
        return carry
    # With no round, a trial of the step on a copy shows the stacks' dtypes and shapes.
    examples = kept or [step(0, control.copied(first))[1]]
    stacks = (np.stack(column)[: len(kept)] for column in zip(*map(control.leaves, examples), strict=True))
    return carry, control.rebuilt(examples[0], stacks)


def cond(test: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """What one of the two functions gives. The other is not run."""
    control = import_module("graphop.frontends.numpy.control")
    if isinstance(test, control.Tensor):
        return control.trace_cond(test, if_true, if_false)
    return control.copied(if_true() if test else if_false())
