"""The ops that a graph may call."""

from collections.abc import Mapping
from typing import Protocol

from graphop.base.errors import Problem, suggest
from graphop.spec.built_in import built_in_files, built_in_spec
from graphop.spec.model import Spec
from graphop.spec.suggestions import suggest_op

BUILT_IN_PREFIX = "graphop."


class Catalog(Protocol):
    """What front ends need of a library."""

    @property
    def specs(self) -> Mapping[str, Spec]: ...

    def owns(self, spec: Spec) -> bool: ...

    def names_inside(self, namespace: str) -> list[str]: ...

    def __hash__(self) -> int: ...


def namespace_of(name: str) -> str:
    return name.rpartition(".")[0]


def find_spec(catalog: Catalog | None, name: str, caller: Spec | None = None) -> Spec | None:
    """Without a catalog, or as `graphop.Name`, it is the built-in.

    To a caller that is an op in a namespace, a plain name is that namespace's op, or else the built-in.
    """
    if caller and not caller.is_graph and (namespace := namespace_of(caller.name)) and not namespace_of(name):
        return find_spec(catalog, f"{namespace}.{name}") or find_spec(None, name)
    if catalog and not name.startswith(BUILT_IN_PREFIX):
        return catalog.specs[name] if name in catalog.specs else None  # noqa: SIM401
    name = name.removeprefix(BUILT_IN_PREFIX)
    return built_in_spec(name) if name in built_in_files() else None


def unknown_op(catalog: Catalog | None, name: str, subgraphs: list[str]) -> Problem:
    known = [*(catalog.specs if catalog else built_in_files()), *subgraphs]
    if catalog and (inside := catalog.names_inside(namespace_of(name))):
        fix = suggest(name, inside)
    elif namesakes := [each for each in known if each.endswith(f".{name}")]:
        fix = f"did you mean {namesakes[0]}?"
    else:
        fix = suggest_op(name, known)
    return Problem("unknown_op", f"there is no op {name}", fix)
