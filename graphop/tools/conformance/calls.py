"""Valid calls of an op, as a Hypothesis strategy."""

import re
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from graphop.api.op import Op
from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.errors import InputError
from graphop.spec.inference import tensors
from graphop.spec.model import Port, Spec, python_name
from graphop.tools.conformance.layouts import SIZES, Layout
from graphop.tools.conformance.values import filled

_CHOICES_OF_DTYPES, _LAYOUTS, _FILLINGS = 6, 8, 12


class Call(NamedTuple):
    inputs: list[Any]  # In the spec's order: an array, None, or a list of arrays.
    attrs: dict[str, Any]

    def run(self, op: type[Op]) -> tuple[Any, ...]:
        """Its outputs."""
        results = op(**{python_name(name): value for name, value in self.attrs.items()})(*self.inputs)
        return (results,) if len(op.spec.outputs) == 1 else tuple(results)

    def map(self, change: Callable[[int, Array], Array]) -> "Call":
        """With each array changed. They are counted across the inputs, from 0."""
        places, inputs = count(), list[Any]()
        for given in self.inputs:
            arrays = [change(next(places), array) for array in arrays_in(given)]
            inputs.append(arrays if isinstance(given, list) else arrays[0] if arrays else None)
        return Call(inputs, self.attrs)


def arrays_in(given: Any) -> list[Array]:
    return [] if given is None else [np.asarray(each) for each in (given if isinstance(given, list) else [given])]


Judge = Callable[[Call], object]  # Raises an InputError for a call that is not valid.


def valid_calls(op: type[Op]) -> st.SearchStrategy[Call]:
    """Calls that the op accepts, made up from its spec. Each has `inputs`, `attrs` and a method `run(op)`."""
    return accepted_calls(op.spec, lambda call: call.run(op))


@st.composite
def accepted_calls(draw: st.DrawFn, spec: Spec, judge: Judge) -> Call:
    """Hypothesis draws the length of the main axis and a seed. The many tries that follow would swamp it."""
    size, seed = draw(st.sampled_from([*SIZES[1:], SIZES[0]])), draw(st.integers(0, 2**64))
    if (call := make_call(np.random.default_rng([size, seed]), spec, size, judge)) is None:
        reject()
    return call


def make_call(rng: np.random.Generator, spec: Spec, size: int, judge: Judge) -> Call | None:
    for attempt in range(_CHOICES_OF_DTYPES):
        layout = Layout(rng, spec, size if attempt < 3 else min(size, 4 ** (_CHOICES_OF_DTYPES - attempt)))
        for turn in range(_LAYOUTS):
            # Small calls are the easiest to make valid, and would crowd out the others.
            if layout.draw() and (turn > 2 or layout.is_full_size()) and (call := _with_values(layout, judge)):
                return call
    return None


def _with_values(layout: Layout, judge: Judge) -> Call | None:
    """A spec does not say what its faults are. So whatever an error names is drawn again, in another style."""
    spec = layout.spec
    data = [name for name in spec.inputs if name not in layout.plan.read and layout.arguments[name] is not None]
    inputs: dict[str, Any] = {}
    attrs, blamed = dict(layout.attrs), list(spec.inputs)
    for _ in range(_FILLINGS):
        inputs |= {name: _argument(layout, spec.inputs[name]) for name in blamed}
        call = Call([inputs[name] for name in spec.inputs], dict(attrs))
        try:
            judge(call)
            return call
        except InputError as error:
            words = re.findall(r"\w+", str(error))
        blamed = [name for name in data if name in words]
        if unsuited := [name for name in attrs if name in words and not spec.attrs[name].required and not blamed]:
            attrs |= {
                name: None if spec.attrs[name].default in spec.types else spec.attrs[name].default for name in unsuited
            }
        elif not (blamed := blamed or data):
            break
    return None


def _argument(layout: Layout, port: Port) -> Any:
    is_index = all(dtypes.KINDS.get(dtype) == "int" for dtype in port.dtypes) and port.name not in ("seed", "key")
    arrays = []
    for value in tensors(layout.arguments[port.name]):
        shape = tuple(size for size in value.shape or () if isinstance(size, int))
        assert value.dtype
        is_known = value.constant is not None
        arrays.append(value.constant if is_known else filled(layout.rng, shape, value.dtype, layout.extents, is_index))
    return arrays if port.dynamic else arrays[0] if arrays else None
