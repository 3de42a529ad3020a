"""Writes specs as a REG_OP header."""

import textwrap
from collections.abc import Iterable, Iterator

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, Problem
from graphop.spec.model import Attr, Port, Spec
from graphop.tools.regop.doxygen import SECTIONS, write_comment
from graphop.tools.regop.syntax import END
from graphop.tools.regop.values import is_exportable, write_default, write_kind

_OPENING = '#pragma once\n\n#include <cmath>\n\n#include "graph/operator_reg.h"\n\nnamespace ge {\n'
_CLOSING = "}  // namespace ge\n"
_WIDTH = 120


def write_header(specs: Iterable[Spec], findings: list[Diagnostic]) -> str:
    """Shapes, conditions, choices, bodies and examples are left out, since REG_OP has no place for them."""
    return "\n".join([_OPENING, *(_declaration(spec, findings) for spec in specs), _CLOSING])


def _declaration(spec: Spec, findings: list[Diagnostic]) -> str:
    docs = {section: {name: each.doc for name, each in getattr(spec, section).items()} for section in SECTIONS}
    clauses = [
        *(_port("INPUT", port) for port in spec.inputs.values()),
        *(_port("OUTPUT", port) for port in spec.outputs.values()),
        *(f"{'DYNAMIC_' * graph.dynamic}GRAPH({name})" for name, graph in spec.graphs.items()),
        *(_attr(attr, spec, findings) for attr in spec.attrs.values()),
        *_type_variables(spec),
        f"{END}({spec.name})",
    ]
    return write_comment(spec.doc, docs) + f"REG_OP({spec.name})\n" + "".join(map(_lines, clauses))


def _lines(clause: str) -> str:
    line = f"    .{clause}"
    if len(line) > _WIDTH and '"' not in line:  # A string cannot be broken.
        line = textwrap.fill(line, _WIDTH, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False)
    return line + "\n"


def _tensor_type(words: Iterable[str]) -> str:
    """A family keeps its name only where it stands alone, since C++ cannot join it to a list."""
    first, *others = dict.fromkeys(words)
    if first in dtypes.FAMILIES and not others:
        return f"TensorType::{first}()"
    members = dict.fromkeys(dtypes.REG_OP_NAMES[dtype] for word in (first, *others) for dtype in dtypes.members(word))
    return f"TensorType({{{', '.join(members)}}})"


def _port(macro: str, port: Port) -> str:
    prefix = "DYNAMIC_" if port.dynamic else "OPTIONAL_" if port.optional else ""
    words = (word for alternative in port.alternatives for word in alternative.written)
    return f"{prefix}{macro}({port.name}, {_quoted(port.variable) if port.variable else _tensor_type(words)})"


def _quoted(name: str) -> str:
    return f'"{name}"'


def _attr(attr: Attr, spec: Spec, findings: list[Diagnostic]) -> str:
    arguments = f"{attr.name}, {write_kind(attr.type)}"
    if not is_exportable(attr.type):
        message = f"{spec.name}: REG_OP has no attr of type {attr.type} that compiles"
        findings.append(Diagnostic("bad_type", message, attr.location, f"give {attr.name} another type"))
    elif not attr.required:
        follows_variable = attr.type == "dtype" and attr.default in spec.types
        try:
            return f"ATTR({arguments}, {write_default(attr.type, None if follows_variable else attr.default)})"
        except Problem as problem:
            message = f"{problem.message}, so {attr.name} is exported as required"
            findings.append(Diagnostic(problem.code, message, attr.location, severity="warning"))
    return f"REQUIRED_ATTR({arguments})"


def _type_variables(spec: Spec) -> Iterator[str]:
    """A dtype attr that ports name is a DATATYPE too, which the attr of that name sets."""
    named = {port.variable for port in (*spec.inputs.values(), *spec.outputs.values())}
    for name, variable in spec.types.items():
        if variable.promote:
            yield f"DATATYPE({name}, Promote({{{', '.join(map(_quoted, variable.promote))}}}))"
        else:
            narrower = spec.attrs[name].choices if name in spec.attrs and spec.attrs[name].type == "dtype" else ()
            is_narrowed = narrower and narrower != variable.dtypes
            yield f"DATATYPE({name}, {_tensor_type(narrower if is_narrowed else variable.written)})"
    for name, attr in spec.attrs.items():
        if name in named and name not in spec.types:
            yield f"DATATYPE({name}, {_tensor_type(attr.choices or dtypes.RUNNABLE)})"
