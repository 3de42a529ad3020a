"""Runs one example of a spec or a graph, and says how its results differ from those expected."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, FileError, GraphopError, Problem
from graphop.spec.describe import written
from graphop.spec.literals import tensor_of
from graphop.spec.model import Example, Port, Spec
from graphop.tools.kernel_modules import failure_location

# Takes an example's inputs and attrs, and gives the outputs by name.
Runner = Callable[[dict[str, Any], dict[str, Any]], Mapping[str, Any]]
Tolerance = Callable[[str], float]  # By dtype.
_TOLERANCES = {"float16": 2**-10, "bfloat16": 2**-7}
_USUAL_TOLERANCE = 1e-6
_MEND = "mend the example or the code that it runs"


def run_example(spec: Spec, example: Example, runner: Runner) -> list[Diagnostic] | None:
    """Its findings, or None if it needs a kernel that there is not."""

    def finding(code: str, message: str, fix: str = _MEND) -> Diagnostic:
        return Diagnostic(code, f"{spec.name}: {message}", example.location, fix)

    def tolerance(dtype: str) -> float:
        stated = (example.tolerance, spec.tolerance_for(dtype), _TOLERANCES.get(dtype, _USUAL_TOLERANCE))
        return next(each for each in stated if each is not None)

    try:
        inputs = _tensors(spec.inputs, example.given)
        expected = _tensors(spec.outputs, example.expect)
    except Problem as problem:
        return [finding("bad_example", problem.message, problem.fix)]
    try:
        results = runner(inputs, {name: value for name, value in example.given.items() if name in spec.attrs})
    except FileError as error:
        return error.diagnostics
    except GraphopError as error:
        if error.code == example.fails:
            return []
        if error.code == "no_kernel":
            return None
        wanted = f"should fail with {example.fails}, but " if example.fails else ""
        return [finding("example_failed", f"the example {wanted}fails with {error.code}: {error}")]
    except (Exception, SystemExit) as error:
        place = f" at {location}" if (location := failure_location(error)) else ""
        return [finding("kernel_failed", f"the example raises {type(error).__name__}{place}: {error}")]
    if example.fails:
        return [finding("example_failed", f"the example should fail with {example.fails}, but succeeds")]
    return [
        finding("example_failed", f"in the example, {difference}")
        for name, tensor in expected.items()
        for difference in _differences(name, results[name], tensor, tolerance)
    ]


def _tensors(ports: Mapping[str, Port], values: Mapping[str, Any]) -> dict[str, Any]:
    tensors = {}
    for name, value in values.items():
        if name in ports and not (value is None and ports[name].optional):
            try:
                is_list = ports[name].dynamic and isinstance(value, list)
                tensors[name] = [tensor_of(each) for each in value] if is_list else tensor_of(value)
            except Problem as problem:
                raise Problem(problem.code, f"{name}: {problem.message}", problem.fix) from None
    return tensors


def _differences(name: str, found: Array | list[Array], expected: Any, tolerance: Tolerance) -> Iterator[str]:
    if not isinstance(found, list):
        try:
            yield from _array_differences(name, found, expected, tolerance)
        except Problem as problem:
            yield f"what is expected of {name} is no tensor: {problem.message}"
    elif not isinstance(expected, list) or len(found) != len(expected):
        yield f"{name} is a list of {len(found)} tensors, but {written(expected)[:80]} is expected"
    else:
        for index, (one, other) in enumerate(zip(found, expected, strict=True)):
            yield from _differences(f"{name}[{index}]", one, other, tolerance)


def _array_differences(name: str, found: Array, expected: Any, tolerance: Tolerance) -> Iterator[str]:
    dtype = dtypes.name_of(found.dtype)
    wanted, wanted_dtype, is_literal = take_in(expected)
    if not is_literal and wanted_dtype != dtype:
        yield f"{name} is {dtype}, but {wanted_dtype} is expected"
    # Lists cannot show the sizes that follow a zero.
    elif found.shape[: None if wanted.size else wanted.ndim] != wanted.shape:
        yield f"{name} has shape {list(found.shape)}, but {list(wanted.shape)} is expected"
    elif found.size and (wrong := np.argwhere(~_agree(found, wanted, tolerance).reshape(found.shape or 1))).size:
        first = tuple(wrong[0][: found.ndim].tolist())
        place = f"{name}{list(first)}" if first else name
        count = f" ({len(wrong)} of {found.size} values differ)" if found.size > 1 else ""
        yield f"{place} is {found[first]!s}, but {wanted[first]!s} is expected{count}"


def _agree(found: Array, wanted: Array, tolerance: Tolerance) -> Array:
    dtype = dtypes.name_of(found.dtype)
    if dtypes.KINDS[dtype] in ("int", "bool"):
        return np.asarray(found.astype(object) == wanted.astype(object), bool)  # Exact for any two dtypes.
    wide = np.complex128 if np.iscomplexobj(found) or np.iscomplexobj(wanted) else np.float64
    with np.errstate(all="ignore"):
        is_close = np.isclose(found.astype(wide), wanted.astype(wide), tolerance(dtype), 0, equal_nan=True)
        is_rounded = np.isfinite(found) & (found == wanted.astype(found.dtype)) & ~np.iscomplex(wanted)
    return np.asarray(is_close | is_rounded)
