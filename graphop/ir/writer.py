"""Writes a definition as a graph file that loads to the same bits."""

import ast
import hashlib
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Location, Problem
from graphop.base.files import write_atomically
from graphop.ir.builder import default_attrs
from graphop.ir.model import Call, Constant, Definition, Expression, Formula, Name, Repeat, Scope
from graphop.ir.text import Printer, literal_tree
from graphop.spec.model import Example, Port, TypeVariable, python_name
from graphop.text import expressions
from graphop.text.documents import Item

_INLINE_ELEMENTS = 64  # A longer constant gets a node of its own, and a longer array a file too.


def save(definition: Definition, path: Path) -> None:
    """The files beside it have a digest in their names, so the old graph stays whole until the new one replaces it."""
    files: dict[str, bytes] = {}
    text = _Writer(definition, re.sub(r"[^\w.-]", "_", path.stem)[:100], files).text()
    created = []
    try:
        for name, content in files.items():
            created += [] if (path.parent / name).exists() else [path.parent / name]
            with write_atomically(path.parent / name) as file:
                file.write(content)
        with write_atomically(path) as file:
            file.write(text)
    except BaseException:
        for each in filter(Path.is_file, created):
            each.unlink()
        raise


class _Code(str):
    """An expression. It needs no quotes even if it looks like a number."""


class _Row(list[Any]):
    """A list to write on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def code(self, text: _Code) -> yaml.Node:
        return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), str(text))

    def row(self, items: _Row) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)

    def text(self, text: str) -> yaml.Node:
        """PyYAML quotes what YAML 1.1 would misread, but in version 1.2 `1e5` and `0o7` are numbers too."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, "'" if re.match(r"[-+.\d]", text) else None)


_Dumper.add_representer(_Code, _Dumper.code)
_Dumper.add_representer(_Row, _Dumper.row)
_Dumper.add_representer(str, _Dumper.text)


class _Writer(Printer):
    def __init__(
        self, definition: Definition, stem: str, files: dict[str, bytes], saved: dict[Definition, str] | None = None
    ) -> None:
        self.definition, self.stem, self.files = definition, stem, files
        self.saved = {} if saved is None else saved  # The file of each subgraph.
        self.uses: dict[str, str] = {}
        self.constants: dict[str, Any] = {}  # The nodes that are added for long constants.
        self.hoisted: dict[
            int, tuple[str, Array]
        ] = {}  # Each one's name, by the id of the array, which this keeps alive.
        self.taken = {*definition.spec.inputs, *_names_in(definition.scope)}
        self.taken.update(word for port in definition.spec.inputs.values() for word in re.findall(r"\w+", port.type))

    def text(self) -> bytes:
        definition, spec = self.definition, self.definition.spec
        nodes, outputs = self.nodes(definition.scope), self.outputs()
        document = {
            "graph": spec.name,
            "doc": spec.doc,
            "version": spec.version if spec.version != 1 else None,
            "default_float": definition.default_float if definition.default_float != "float32" else None,
            "uses": self.uses,
            "types": {name: _type_variable(each) for name, each in spec.types.items()},
            "inputs": {name: _input(port, definition.defaults.get(name)) for name, port in spec.inputs.items()},
            "nodes": self.constants | nodes,
            "outputs": outputs,
            "examples": list(map(_example, spec.examples)),
        }
        return yaml.dump(
            _filled(document), None, _Dumper, sort_keys=False, allow_unicode=True, width=2**30, encoding="utf-8"
        )

    def add_file(self, name: str, suffix: str, content: bytes) -> str:
        file = f"{self.stem}.{name[:40]}.{hashlib.sha256(content).hexdigest()[:12]}{suffix}"
        self.files[file] = content
        return file

    def code(self, expression: Expression) -> _Code:
        return _Code(ast.unparse(self.tree(expression)))

    def operand(self, expression: Expression) -> ast.expr:
        return self.tree(expression)

    def named(self, entries: Mapping[str, Expression]) -> Any:
        """As a list of names if it was written so, which alone allows a name such as `top.indices`."""
        texts = {name: self.code(each) for name, each in entries.items()}
        is_list = any(not name.isidentifier() for name in texts) or all(name == text for name, text in texts.items())
        return _Row(texts) if is_list else texts

    def outputs(self) -> Any:
        outputs, ports = self.definition.outputs, self.definition.spec.outputs
        if not any(port.type or port.doc for port in ports.values()) and isinstance(
            listed := self.named(outputs), _Row
        ):
            return listed
        entries = {}
        for name, expression in outputs.items():
            source = None if isinstance(expression, Name) and expression.name == name else self.code(expression)
            entries[name] = _shortened({"type": ports[name].type, "from": source, "doc": ports[name].doc})
        return entries

    def nodes(self, scope: Scope) -> dict[str, Any]:
        return {name: self.node(name, expression) for name, expression in scope.nodes.items()}

    def node(self, name: str, expression: Expression) -> Any:
        match expression:
            case Constant() if _constant_tree(expression) is None:
                return self.long_constant(name, expression)
            case Repeat() as loop:
                parts = {
                    "repeat": self.code(loop.rounds),
                    "index": loop.counter,
                    "carry": {name: self.code(each) for name, each in loop.carry.items()},
                    "nodes": self.nodes(loop.body),
                    "next": {name: self.code(each) for name, each in loop.next.items()},
                    "collect": self.named(loop.collect),
                    "until": loop.until and self.code(loop.until),
                    "same_seed": loop.same_seed,
                }
                return _filled(parts)
            case Call() if any(
                isinstance(each, dict | bytes) for value in expression.attrs.values() for each in _flat(value)
            ):
                attrs = {name: _plain(value) for name, value in self.changed_attrs(expression).items()}
                inputs = {port: self.code(each) for port, each in expression.inputs.items()}
                return _filled(
                    {"op": expression.name, "inputs": inputs, "attrs": attrs, "same_seed": expression.same_seed}
                )
        return self.code(expression)

    def constant(self, constant: Constant) -> ast.expr:
        if tree := _constant_tree(constant):
            return tree
        if id(constant.array) not in self.hoisted:
            name, _ = self.hoisted[id(constant.array)] = self.fresh_name(), constant.array
            self.constants[name] = self.long_constant(name, constant)
        return ast.Name(self.hoisted[id(constant.array)][0])

    def fresh_name(self) -> str:
        number = len(self.hoisted) + 1
        while f"constant_{number}" in self.taken:
            number += 1
        self.taken.add(f"constant_{number}")
        return f"constant_{number}"

    def long_constant(self, name: str, constant: Constant) -> Any:
        """A literal stays text, since it takes its dtype from where it is used."""
        array = constant.array
        if constant.is_literal and dtypes.KINDS[constant.dtype] != "complex":
            return _plain(array.tolist())
        if constant.dtype == "bfloat16":  # An .npy file cannot name that dtype.
            bits = self.constant(Constant(array.view(np.uint16), "uint16", False, constant.location))
            return _Code(f"graphop.Bitcast({ast.unparse(bits)}, type=bfloat16)")
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        return {"file": self.add_file(name, ".npy", buffer.getvalue())}

    def changed_attrs(self, call: Call) -> dict[str, Any]:
        spec = call.spec
        defaults = {name: attr.default for name, attr in spec.attrs.items() if not attr.required}
        defaults |= default_attrs(spec, self.definition.default_float)
        return {
            name: value
            for name, value in call.attrs.items()
            if value is not None and (name not in defaults or repr(value) != repr(defaults[name]))
        }

    def keywords(self, call: Call) -> list[ast.keyword]:
        if isinstance(call.target, Definition):
            if call.target not in self.saved:
                text = _Writer(call.target, self.stem, self.files, self.saved).text()
                self.saved[call.target] = self.add_file(call.name, ".yaml", text)
            self.uses[call.name] = self.saved[call.target]
        keywords = []
        for name, value in self.changed_attrs(call).items():
            is_dtype = call.spec.attrs[name].type == "dtype"
            tree = value.tree if isinstance(value, Formula) else ast.Name(value) if is_dtype else literal_tree(value)
            keywords.append(ast.keyword(python_name(name), tree))
        return keywords + [ast.keyword("same_seed", literal_tree(True))] * call.same_seed


def _constant_tree(constant: Constant) -> ast.expr | None:
    """The constant written out, if it is short and reads back with the same bits."""
    array = constant.array
    if array.size > _INLINE_ELEMENTS or max(array.shape, default=0) > _INLINE_ELEMENTS:
        return None
    shortest = [float(str(each)) for each in array.flat] if array.dtype in (np.float16, np.float32) else array
    for numbers in (shortest, array):
        tree = literal_tree(np.reshape(numbers, array.shape).tolist())
        try:
            read = take_in(expressions.literal(expressions.parse(Item(ast.unparse(tree), Location(""))))).array
            read = dtypes.convert(read, dtypes.name_of(array.dtype))
        except Problem:
            continue
        if read.shape == array.shape and read.tobytes() == array.tobytes():
            return tree if constant.is_literal else ast.Call(ast.Name(constant.dtype), [tree], [])
    return None


def _names_in(scope: Scope) -> Iterator[str]:
    for name, node in scope.nodes.items():
        yield name
        if isinstance(node, Repeat):
            yield from (node.counter or "", *node.carry, *_names_in(node.body))


def _flat(value: Any) -> Iterator[Any]:
    if type(value) is tuple:
        for each in value:
            yield from _flat(each)
    else:
        yield value


def _plain(value: Any) -> Any:
    """As YAML can hold it, with lists on one line."""
    if isinstance(value, Formula):
        return ast.unparse(value.tree)
    if isinstance(value, list | tuple):
        return _Row(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, complex):
        return ast.unparse(literal_tree(value))
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def _filled(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _shortened(entries: dict[str, Any]) -> Any:
    """A port that has only a type is written as that."""
    return filled["type"] if (filled := _filled(entries)).keys() == {"type"} else filled


def _input(port: Port, default: Constant | None) -> Any:
    if default is None:
        return _shortened({"type": port.type, "doc": port.doc})
    return {"type": port.type, "default": _plain(default.array.tolist())} | _filled({"doc": port.doc})


def _type_variable(variable: TypeVariable) -> Any:
    entries = {"dtypes": _Row(variable.written), "default": variable.default, "promote": _Row(variable.promote)}
    filled = _filled(entries | {"hint": variable.hint, "open": variable.open})
    return filled["dtypes"] if filled.keys() == {"dtypes"} else filled


def _example(example: Example) -> dict[str, Any]:
    outcome = {"fails": example.fails} if example.fails else {"expect": _plain(example.expect)}
    tolerance = {} if example.tolerance is None else {"tolerance": example.tolerance}
    return {"given": _plain(example.given), **outcome, **tolerance}
