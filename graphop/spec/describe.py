"""A spec in plain words, for `help` and the terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphop.spec.model import Attr, Example, GraphParameter, Port, Spec, TypeVariable

WIDTH = 100


def written(value: Any) -> str:
    """A value as a spec would write it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {written(each)}' for key, each in value.items())}}}"
    if isinstance(value, str):
        return value if value.lstrip("-").isidentifier() else repr(value)
    return "null" if value is None else str(value).lower()


def usage(spec: Spec) -> str:
    """As in `TopKV2(sorted=true)(input, k) -> values, indices`."""
    attrs = (name if attr.required else f"{name}={written(attr.default)}" for name, attr in spec.attrs.items())
    inputs = (f"{name}={written(port.default)}" if port.optional else name for name, port in spec.inputs.items())
    return f"{spec.name}({', '.join(attrs)})({', '.join(inputs)}) -> {', '.join(spec.outputs) or 'nothing'}"


def summary(spec: Spec) -> str:
    """The first sentence of its doc."""
    return re.split(r"(?<=\.) (?=[A-Z`])", " ".join(spec.doc.partition("\n\n")[0].split()))[0]


def port_notes(port: Port | GraphParameter) -> list[str]:
    if (default := getattr(port, "default", None)) is not None:
        return [f"default {written(default)}"]
    return ["optional"] * getattr(port, "optional", False) + ["a list"] * port.dynamic


def attr_notes(attr: Attr) -> list[str]:
    notes = ["required" if attr.required else f"default {written(attr.default)}"]
    return [*notes, f"one of {', '.join(map(written, attr.choices))}"] if attr.choices else notes


def variable_text(variable: TypeVariable) -> str:
    notes = [", ".join(variable.written)] if variable.written else []
    if variable.promote:
        notes.append(f"the promotion of {' and '.join(variable.promote)}")
    if variable.open:
        notes.append("the kernel chooses")
    if variable.default:
        notes.append(f"{variable.default} if no input sets it")
    return "; ".join(notes)


def example_lines(spec: Spec, example: Example) -> Iterator[str]:
    attrs, inputs = (
        ", ".join(f"{name}={written(value)}" for name, value in example.given.items() if name in names)
        for names in (spec.attrs, spec.inputs)
    )
    yield f"{spec.name}({attrs})({inputs})"
    if example.fails:
        yield f"  fails with {example.fails}"
    yield from (f"  {name}: {written(value)}" for name, value in example.expect.items())


def _wrapped(text: str, indent: int) -> str:
    lines = (textwrap.fill(line, WIDTH - indent, break_on_hyphens=False) for line in text.splitlines())
    return textwrap.indent("\n".join(lines), " " * indent)


def _entry(name: str, facts: list[str], doc: str = "") -> str:
    heading = " ".join(f"{name}: {'; '.join(facts)}".split())
    return f"  {heading.removesuffix(':')}\n{_wrapped(doc, 6)}".rstrip()


def docstring(spec: Spec) -> str:
    inputs, outputs = (
        [_entry(name, [port.type, *port_notes(port)], port.doc) for name, port in ports.items()]
        for ports in (spec.inputs, spec.outputs)
    )
    sections = {
        "Attrs": [_entry(name, [attr.type, *attr_notes(attr)], attr.doc) for name, attr in spec.attrs.items()],
        "Inputs": inputs,
        "Outputs": outputs,
        "Graphs": [_entry(name, port_notes(each), each.doc) for name, each in spec.graphs.items()],
        "Types": [_entry(name, [variable_text(each)]) for name, each in spec.types.items()],
        "Where": [_entry(name, [text]) for name, text in spec.let.items()],
        "Requires": [_entry(name, [each.text]) for name, each in spec.require.items()],
        "Raises": [_entry(name, [], text) for name, text in spec.raises.items()],
        "Examples": [f"  {line}" for example in spec.examples for line in example_lines(spec, example)],
    }
    listed = ("\n".join([f"{title}:", *entries]) for title, entries in sections.items() if entries)
    return "\n\n".join(filter(None, [_wrapped(spec.doc, 0), usage(spec), *listed]))
