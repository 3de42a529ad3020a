"""The ops that a graph may call."""

from collections.abc import Mapping
from typing import Protocol

from graphop.base.errors import Problem
from graphop.spec.built_in import built_in_files, built_in_spec
from graphop.spec.model import Spec
from graphop.spec.suggestions import suggest_op

BUILT_IN_PREFIX = "graphop."


class Catalog(Protocol):
    """What front ends need of a library."""

    @property
    def specs(self) -> Mapping[str, Spec]: ...

    def owns(self, spec: Spec) -> bool: ...

    def __hash__(self) -> int: ...


def find_spec(catalog: Catalog | None, name: str) -> Spec | None:
    """Without a catalog, or as `graphop.Name`, it is the built-in."""
    if catalog and not name.startswith(BUILT_IN_PREFIX):
        return catalog.specs[name] if name in catalog.specs else None  # noqa: SIM401
    name = name.removeprefix(BUILT_IN_PREFIX)
    return built_in_spec(name) if name in built_in_files() else None


def unknown_op(catalog: Catalog | None, name: str, subgraphs: list[str]) -> Problem:
    known = [*(catalog.specs if catalog else built_in_files()), *subgraphs]
    return Problem("unknown_op", f"there is no op {name}", suggest_op(name, known))
