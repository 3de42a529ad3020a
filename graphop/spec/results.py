"""A compiled kernel's results are in line, with as many for a dynamic output as its `count` says."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from graphop.spec.model import Spec


def by_output(spec: Spec, attrs: Mapping[str, Any], results: Iterable[Any]) -> list[Any]:
    """One result for each output, or a list of them for a dynamic one."""
    remaining = iter(results)
    return [
        list(islice(remaining, attrs[port.count])) if port.count else next(remaining) for port in spec.outputs.values()
    ]
