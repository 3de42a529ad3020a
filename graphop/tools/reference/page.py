"""The op reference."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from graphop.ir.catalog import namespace_of
from graphop.spec import describe, markdown
from graphop.spec.model import Spec

_OPENING = """\
<!-- Written by `graphop docs` from the op specs. Edit those instead. -->
# Op reference

In Python, attrs go to an op's class and inputs to its instance: `ops.Name(attrs)(inputs)`. In a graph, one call takes
both: `Name(inputs, attrs)`. The first column of a table of errors is the error's `.code`."""


def by_family(specs: Iterable[Spec]) -> dict[str, list[Spec]]:
    """A family is a spec's namespace, or else the folder that it is in."""
    families: dict[str, list[Spec]] = {}
    for spec in sorted(specs, key=lambda spec: spec.name):
        family = namespace_of(spec.name) or Path(spec.location.file).resolve().parent.name
        families.setdefault(family, []).append(spec)
    return dict(sorted(families.items()))


def reference_page(specs: Iterable[Spec]) -> str:
    return "\n\n".join(_parts(by_family(specs))) + "\n"


def _parts(families: dict[str, list[Spec]]) -> Iterator[str]:
    yield _OPENING
    rows = [
        (markdown.text(name), _link(spec), markdown.text(describe.summary(spec)))
        for name, specs in families.items()
        for spec in specs
    ]
    yield markdown.table(("Family", "Op", "Does"), rows)
    for name, specs in families.items():
        yield f"## {markdown.text(name.capitalize())} ops"
        yield from map(markdown.spec_section, specs)


def _link(spec: Spec) -> str:
    return f"[{markdown.text(spec.name)}](#{spec.name.lower().replace('.', '')})"
