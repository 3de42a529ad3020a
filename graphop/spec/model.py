"""What a spec declares. A graph's signature is a spec too."""

import ast
import keyword
from dataclasses import dataclass, field
from typing import Any

from graphop.base.errors import Location
from graphop.spec.markdown import spec_section
from graphop.text.documents import Item


def python_name(name: str) -> str:
    """How Python code spells a port or attr: `lambda` is `lambda_`."""
    return f"{name}_" if keyword.iskeyword(name) else name


@dataclass(frozen=True)
class TypeVariable:
    name: str
    dtypes: tuple[str, ...]
    location: Location
    written: tuple[str, ...] = ()  # Its dtypes and families, as the spec lists them.
    default: str | None = None
    promote: tuple[str, ...] = ()
    hint: str = ""
    open: bool = False


@dataclass(frozen=True)
class Alternative:
    """One side of `|` in a type. Each of `dims` is a size or a starred run, and `...` is read as `*_`."""

    written: tuple[str, ...]  # Before the brackets: a variable's name, or dtypes and families.
    dtypes: tuple[str, ...]
    dims: tuple[ast.expr, ...]


@dataclass(frozen=True)
class Port:
    name: str
    type: str
    variable: str | None  # The type variable or dtype attr that it shares, if any.
    dtypes: tuple[str, ...]
    alternatives: tuple[Alternative, ...]
    location: Location
    doc: str = ""
    optional: bool = False
    dynamic: bool = False
    default: Any = None  # An op's input that has one is optional, and is this literal when it is left out.
    count: str | None = None  # The int attr that gives a dynamic output's length, if one does.


@dataclass(frozen=True)
class Attr:
    name: str
    type: str
    location: Location
    required: bool = True
    default: Any = None
    choices: tuple[Any, ...] = ()
    doc: str = ""


@dataclass(frozen=True)
class GraphParameter:
    name: str
    location: Location
    doc: str = ""
    dynamic: bool = False


@dataclass(frozen=True)
class Requirement:
    name: str
    text: str
    tree: ast.expr
    location: Location
    message: str = ""


@dataclass(frozen=True)
class Example:
    given: dict[str, Any]
    location: Location
    expect: dict[str, Any] = field(default_factory=dict)
    fails: str | None = None
    tolerance: float | None = None


@dataclass(frozen=True)
class Traits:
    """What the passes may assume of an op. docs/specs.md explains each."""

    independent_axes: ast.expr | None = None
    sliced: tuple[str, ...] = ()
    broadcast: tuple[str, ...] = ()
    picks: tuple[str, ...] = ()
    works_along: tuple[str, ...] = ()
    segments: tuple[str, ...] = ()
    floats_never_fail: bool = False
    distinct: bool = False
    keeps_values: bool = False
    derives_seed: bool = False
    batches_seeds: bool = False
    value: ast.expr | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Spec:
    name: str
    location: Location
    doc: str = ""
    version: int = 1
    stateful: bool = False
    is_graph: bool = False
    types: dict[str, TypeVariable] = field(default_factory=dict)
    inputs: dict[str, Port] = field(default_factory=dict)
    outputs: dict[str, Port] = field(default_factory=dict)
    attrs: dict[str, Attr] = field(default_factory=dict)
    graphs: dict[str, GraphParameter] = field(default_factory=dict)
    require: dict[str, Requirement] = field(default_factory=dict)
    raises: dict[str, str] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()
    let: dict[str, str] = field(default_factory=dict)  # As written. The expressions that use them hold them expanded.
    traits: Traits = Traits()
    tolerance: dict[str, float] = field(default_factory=dict)  # By dtype, or under "other".
    body: Item | None = None  # As written. graphop.frontends.yaml reads it on first use.

    def tolerance_for(self, dtype: str) -> float | None:
        return self.tolerance.get(dtype, self.tolerance.get("other"))

    def __repr__(self) -> str:
        return f"<Spec {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs) or 'nothing'}>"

    def _repr_markdown_(self) -> str:
        return spec_section(self)
