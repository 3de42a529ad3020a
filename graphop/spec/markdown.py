"""A spec in Markdown, for the op reference and notebooks. Apart from `code spans`, its text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from graphop.spec import describe

if TYPE_CHECKING:
    from graphop.spec.model import Spec

_CODE_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
# An underscore between two letters or digits marks nothing up, and a list is harmless.
_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])|^=|^-(?! \w)")


def text(words: str) -> str:
    """On one line."""
    parts = _CODE_SPAN.split(" ".join(words.split()))
    return "".join(part if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts))


def _fence(words: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", words))])


def code(words: str) -> str:
    fence, padding = _fence(words, 1), " " * ("`" in words)
    return f"{fence}{padding}{' '.join(words.split())}{padding}{fence}"


def _block(lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return body and f"{_fence(body, 3)}text\n{body}\n{_fence(body, 3)}"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells are Markdown. A column with nothing in it is left out."""
    kept = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    lines = (
        " | ".join(re.sub(r"\\?\|", r"\\|", row[column]) for column in kept)
        for row in (headings, ["---"] * len(headings), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines) if rows else ""


def _typed(kind: str, notes: list[str]) -> str:
    return "; ".join([code(kind), *map(text, notes)])


def spec_section(spec: Spec) -> str:
    inputs, outputs = (
        [(code(name), _typed(port.type, describe.port_notes(port)), text(port.doc)) for name, port in ports.items()]
        for ports in (spec.inputs, spec.outputs)
    )
    attrs = [(code(name), _typed(a.type, describe.attr_notes(a)), text(a.doc)) for name, a in spec.attrs.items()]
    graphs = [(code(name), "".join(describe.port_notes(each)), text(each.doc)) for name, each in spec.graphs.items()]
    variables = [(code(name), text(describe.variable_text(each))) for name, each in spec.types.items()]
    errors = [(code(name), f"Raised unless {code(each.text)}") for name, each in spec.require.items()]
    errors += [(code(name), text(message)) for name, message in spec.raises.items()]
    parts = [
        f"### {text(spec.name)}",
        "\n".join(map(text, spec.doc.splitlines())),
        _block([describe.usage(spec)]),
        table(("Attr", "Type", "Meaning"), attrs),
        table(("Input", "Type", "Meaning"), inputs),
        table(("Output", "Type", "Meaning"), outputs),
        table(("Graph", "Count", "Meaning"), graphs),
        table(("Type variable", "Dtypes"), variables),
        table(("Name", "Stands for"), [(code(name), code(each)) for name, each in spec.let.items()]),
        table(("Error", "Meaning"), errors),
        _block(line for example in spec.examples for line in describe.example_lines(spec, example)),
    ]
    return "\n\n".join(filter(None, parts))
