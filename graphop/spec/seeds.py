"""Which ports take seeds, and the short ways to write one."""

import ast
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.errors import Problem
from graphop.spec.model import Port, Spec

SIGNED_TWINS = {"uint32": "int32", "uint64": "int64"}


def holds_integers(port: Port) -> bool:
    return all(dtypes.KINDS.get(dtype) == "int" for dtype in port.dtypes) and not port.dynamic


def is_integer_pair(port: Port) -> bool:
    """Whether its type is one such as `int64[2]` or `Seed[*batch, 2]`."""
    lasts = (each.dims[-1] if each.dims else None for each in port.alternatives)
    return holds_integers(port) and all(isinstance(last, ast.Constant) and last.value == 2 for last in lasts)


def takes_seed(spec: Spec) -> bool:
    return "seed" in spec.inputs and is_integer_pair(spec.inputs["seed"])


def is_sampler(spec: Spec) -> bool:
    return spec.stateful or "seed" in spec.inputs or {"key", "counter"} <= spec.inputs.keys()


def stream_seeds(attrs: Mapping[str, Any]) -> tuple[int, int]:
    """What a stateful op's stream starts from. (0, 0) stands for fresh entropy."""
    seed, seed2 = (value if isinstance(value := attrs.get(name), int) else 0 for name in ("seed", "seed2"))
    return seed, seed2


def as_seed(port: Port, given: Any) -> Any:
    """One integer n means [n, 0], and unsigned values count by their bits. The rest is left for the port's check."""
    is_signed = not set(port.dtypes).isdisjoint(dtypes.SIGNED)
    if is_signed and type(given) in (list, tuple) and all(type(each) is int for each in given):
        return [each - 2**64 if 2**63 <= each < 2**64 else each for each in given]
    try:
        array, dtype, is_literal = take_in(given)
    except Problem:
        return given
    if dtypes.KINDS[dtype] != "int":
        return given
    if not array.ndim:
        array = np.array([array, 0], array.dtype)
    if is_signed and dtype not in port.dtypes:
        array = array.view(SIGNED_TWINS[dtype]) if dtype in SIGNED_TWINS else array
        is_literal |= dtypes.name_of(array.dtype) not in port.dtypes  # Then it takes any dtype that holds it.
    return array.tolist() if is_literal and array.size else array
