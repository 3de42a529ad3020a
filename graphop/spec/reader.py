"""Reads spec documents, and reports everything that is wrong with each."""

import ast
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.errors import Diagnostic, Location, Problem, listing, rationed_suggestions, suggest
from graphop.spec import forms
from graphop.spec.attrs import SCALAR_TYPES, attr_value, dtype_name, is_attr_type, suggest_dtype
from graphop.spec.discovery import our_documents
from graphop.spec.local_names import LocalNames
from graphop.spec.model import Alternative, Attr, Example, GraphParameter, Port, Requirement, Spec, Traits, TypeVariable
from graphop.spec.names import check_names
from graphop.text import expressions
from graphop.text.documents import Item, odd_character, read_documents, yaml_files

T = TypeVar("T")
_TYPE_FIX = "write a dtype or type variable and any shape, as in float32 or T[batch, _]"
_ANY_TYPE = f"({' | '.join(dtypes.RUNNABLE)})[...]"
_ANY_RUN = ast.Starred(ast.Name("_", ast.Load()), ast.Load())


@rationed_suggestions()
def read_specs(source: Path | bytes | str, file: str, findings: list[Diagnostic]) -> list[Spec]:
    specs = (read_spec(document, findings) for document in read_documents(source, file, findings))
    return [spec for spec in specs if spec]


@rationed_suggestions()
def read_spec_files(path: Path, findings: list[Diagnostic]) -> list[Spec]:
    """The specs in a file, or in the files below a folder, where other YAML is passed over."""
    if not path.is_dir():
        return read_specs(path, str(path), findings)
    documents = (found for file in yaml_files(path) for found in our_documents(file, str(file), findings))
    specs = (read_spec(document, findings) for kind, document in documents if kind == "spec")
    return [spec for spec in specs if spec]


def read_spec(document: Item, findings: list[Diagnostic]) -> Spec | None:
    """The spec, if nothing is wrong with it."""
    before = len(findings)
    item = forms.SPEC.clean(document, "the spec", findings)
    if item is None and isinstance(document.value, dict):  # It has no name, but the rest can still be checked.
        item = forms.SPEC.clean(
            Item(document.value | {"op": Item("the_op", document.location)}, document.location), "", []
        )
    if item is None:
        return None
    reader = _SpecReader(item, findings)
    let = reader.each("let", reader.local_name)
    spec = Spec(
        name=unicodedata.normalize("NFKC", item.get("op")),  # As Python reads it in a call.
        location=item.value["op"].location,
        doc=doc_of(item),
        version=item.get("version", 1),
        stateful=item.get("stateful", False),
        types=reader.types,
        inputs=reader.each("inputs", reader.input),
        outputs=reader.each("outputs", reader.output),
        attrs=reader.attrs,
        graphs=reader.each("graphs", _graph_parameter),
        require=reader.each("require", reader.requirement),
        raises={name: entry.text.strip() for name, entry in item.get("raises", {}).items()},
        examples=reader.examples(),
        let=let,
        traits=reader.traits(),
        tolerance={dtype: entry.value for dtype, entry in item.get("tolerance", {}).items()},
        body=item.value.get("body"),
    )
    findings += check_names(spec, reader.unread_words(spec, document))
    return spec if len(findings) == before else None


def doc_of(item: Item) -> str:
    return str(item.value["doc"].text).strip() if item.get("doc") is not None else ""


def _words(item: Item) -> Iterator[str]:
    yield from re.findall(r"\w+", " ".join(item.value) if isinstance(item.value, dict) else item.text)
    if isinstance(item.value, dict | list):
        for child in item.value.values() if isinstance(item.value, dict) else item.value:
            yield from _words(child)


def _graph_parameter(name: str, item: Item) -> GraphParameter:
    return GraphParameter(name, item.heading, doc_of(item), item.get("dynamic", False))


def _members(word: str, location: Location, variables: tuple[str, ...] | None = None) -> tuple[str, ...]:
    """`variables` are those declared, if the word could have been one."""
    if found := dtypes.members(word):
        return found
    fix = odd_character(word) or suggest_dtype(word, variables or ())
    if variables is not None and word[0].isupper() and not word.startswith("DT_") and not dtypes.members(word.lower()):
        fix = fix if fix.endswith("?") else f"add it under `types`, as in `{word}: [float32, float64]`"
        raise Problem("unbound_type_variable", f"the type variable {word} is not declared", fix, location)
    raise Problem("unknown_dtype", f"{word!r} is not a dtype or a family", fix, location)


def _sides(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        yield from _sides(node.left)
        yield from _sides(node.right)
    else:
        yield node


@lru_cache(maxsize=4096)  # Libraries repeat a few types thousands of times.
def _parse_type(text: str) -> list[tuple[tuple[str, ...], tuple[ast.expr, ...]]]:
    """Each alternative's words and dims."""
    parsed = []
    for side in _sides(expressions.parse(Item(text, Location("")))):
        head, dims = (side.value, expressions.elements(side.slice)) if isinstance(side, ast.Subscript) else (side, [])
        words = tuple(word.id if isinstance(word, ast.Name) else "" for word in _sides(head))
        if not all(words):
            raise Problem("bad_type", f"`{text[:80]}` is not a type", _TYPE_FIX)
        is_ellipsis = [isinstance(dim, ast.Constant) and dim.value is ... for dim in dims]
        parsed.append((words, tuple(_ANY_RUN if dots else dim for dim, dots in zip(dims, is_ellipsis, strict=True))))
    return parsed


class SignatureReader:
    """Reads the parts that specs and graphs share from a document whose structure has been cleaned."""

    def __init__(self, document: Item, findings: list[Diagnostic]) -> None:
        self.document, self.findings = document, findings
        self.types = self.each("types", self.type_variable)
        self.attrs = self.each("attrs", self.attr)

    def each(self, key: str, read: Callable[[str, Item], T]) -> dict[str, T]:
        found = {}
        for name, item in self.document.get(key, {}).items():
            try:
                found[name] = read(name, item)
            except Problem as problem:
                self.findings.append(problem.diagnostic(item.location))
        return found

    def unread_words(self, spec: Spec, written: Item) -> set[str]:
        """The words in the declarations that could not be read, whose absence must cause no further findings."""
        unread = {key: item for key, item in written.value.items() if key not in self.document.value}
        words = set(_words(Item(unread, written.location)))
        for key in {"types", "inputs", "outputs", "attrs", "let"}.intersection(self.document.value):
            entries = written.get(key) if isinstance(written.get(key), dict) else {}
            unread = {name: item for name, item in entries.items() if name not in getattr(spec, key)}
            words.update(_words(Item(unread, written.location)))
        return words

    def listed_dtypes(self, words: list[Item]) -> tuple[str, ...]:
        found: list[str] = []
        for word in words:
            try:
                found += _members(str(word.value), word.location)
            except Problem as problem:
                self.findings.append(problem.diagnostic())
        return tuple(dict.fromkeys(found))

    def type_variable(self, name: str, item: Item) -> TypeVariable:
        words, promote = item.get("dtypes", []), tuple(word.value for word in item.get("promote", []))
        if dtypes.members(name):
            raise Problem("bad_name", f"{name} is a dtype, so it cannot be a type variable", "rename it", item.heading)
        if not words and not promote:
            raise Problem("bad_type", f"the type variable {name} has no dtypes", "list some", item.heading)
        allowed = self.listed_dtypes(words) or dtypes.RUNNABLE
        try:
            default = dtype_name(item.get("default")) if "default" in item.value else None
        except Problem as problem:
            raise problem.at(item.value["default"].location) from None
        if default and default not in allowed:
            message = f"the default of {name}, {default}, is not among its dtypes"
            raise Problem("bad_default", message, f"use {listing(allowed)}", item.value["default"].location)
        written = tuple(dtypes.SPELLINGS.get(word.value, word.value) for word in words)
        hint, is_open = item.get("hint", ""), item.get("open", False)
        return TypeVariable(name, allowed, item.heading, written, default, promote, hint, is_open)

    def attr(self, name: str, item: Item) -> Attr:
        kind = item.get("type").replace(" ", "")
        if not is_attr_type(kind):
            known = [*SCALAR_TYPES, *(f"list[{scalar}]" for scalar in SCALAR_TYPES)]
            raise Problem(
                "bad_type", f"{kind!r} is not an attr type", suggest(kind, known), item.value["type"].location
            )
        element = Attr(name, kind.replace("list[", "").rstrip("]"), item.heading)
        if element.type == "dtype":
            choices = self.listed_dtypes(item.get("choices", []))
            choices = choices or (self.types[name].dtypes if name in self.types and kind == "dtype" else ())
        else:
            choices = tuple(self.attr_setting(element, choice, "bad_choice") for choice in item.get("choices", []))
        attr = Attr(name, kind, item.heading, "default" not in item.value, None, choices, doc_of(item))
        if attr.required:
            return attr
        default = item.value["default"]
        if kind == "dtype" and default.text in self.document.get("types", ()):
            return replace(attr, default=default.text)
        return replace(attr, default=self.attr_setting(attr, default, "bad_default"))

    def attr_setting(self, attr: Attr, item: Item, code: str) -> Any:
        try:
            return attr_value(attr, item.plain())
        except Problem as problem:
            self.findings.append(Diagnostic(code, problem.message, item.location, problem.fix))
            return None

    def variable_dtypes(self, word: str) -> tuple[str, ...] | None:
        if word in self.attrs and self.attrs[word].type == "dtype":
            return self.attrs[word].choices or dtypes.RUNNABLE
        if word in self.types:
            return self.types[word].dtypes
        was_declared = word in self.document.get("types", ()) or word in self.document.get("attrs", ())
        return dtypes.RUNNABLE if was_declared and word not in self.attrs else None

    def fixed_dtypes(self, word: str, location: Location) -> tuple[str, ...]:
        return dtypes.members(word) or _members(word, location, tuple(self.types))

    def port(self, name: str, item: Item) -> Port:
        text, location = item.get("type"), item.value["type"].location
        try:
            parsed = _parse_type(text)
        except Problem as problem:
            fix = _TYPE_FIX if problem.fix == "use Python's syntax" else problem.fix
            raise Problem(problem.code, problem.message, fix, location) from None
        words = list(dict.fromkeys(word for written, _ in parsed for word in written))
        variables = [word for word in words if self.variable_dtypes(word)]
        if variables and len(words) > 1:
            message = f"`{text}` mixes the type variable {variables[0]} with other dtypes"
            raise Problem("bad_type", message, "use the same variable in every alternative", location)
        alternatives = []
        for written, dims in parsed:
            groups = (self.variable_dtypes(word) or self.fixed_dtypes(word, location) for word in written)
            alternatives.append(Alternative(written, tuple(dtype for group in groups for dtype in group), dims))
        allowed = tuple(dict.fromkeys(dtype for alternative in alternatives for dtype in alternative.dtypes))
        flags = item.get("optional", False), item.get("dynamic", False)
        variable = variables[0] if variables else None
        return Port(name, text, variable, allowed, tuple(alternatives), location, doc_of(item), *flags)

    def examples(self) -> tuple[Example, ...]:
        examples = []
        for item in self.document.get("examples", []):
            if ("expect" in item.value) == ("fails" in item.value):
                message, fix = "an example needs either `expect` or `fails`", "keep exactly one"
                self.findings.append(Diagnostic("bad_example", message, item.location, fix))
            given, expect = (Item(item.get(key, {}), item.location).plain() for key in ("given", "expect"))
            examples.append(Example(given, item.location, expect, item.get("fails"), item.get("tolerance")))
        return tuple(examples)


def plain_port(name: str, text: str, location: Location) -> Port:
    """A port whose type has no variables. With no type, it allows any tensor. Raises a Problem if the type is wrong."""
    written = Item({"type": Item(text or _ANY_TYPE, location)}, location)
    return replace(SignatureReader(Item({}, location), []).port(name, written), type=text)


class _SpecReader(SignatureReader):
    """Adds the parts that only an op's spec has."""

    def __init__(self, document: Item, findings: list[Diagnostic]) -> None:
        super().__init__(document, findings)
        self.local_names = LocalNames()

    def expression(self, item: Item) -> ast.expr:
        return self.local_names.expand(expressions.parse(item))

    def local_name(self, name: str, item: Item) -> str:
        self.local_names.define(name, expressions.parse(item))
        return ast.unparse(expressions.parse(item))

    def input(self, name: str, item: Item) -> Port:
        port, written = self.port(name, item), item.value.get("default")
        if written is None:
            return port
        try:
            default = expressions.literal(expressions.parse(written))
            dtype = take_in(default).dtype
            if port.dynamic or not any(dtypes.is_convertible(dtype, each) for each in port.dtypes):
                raise Problem("bad_default", f"{default} is not of type {port.type}")
        except Problem as problem:
            raise Problem("bad_default", f"the default of {name}: {problem.message}", "", written.location) from None
        return replace(port, optional=True, default=default)

    def output(self, name: str, item: Item) -> Port:
        port, count = self.local_names.expand_port(self.port(name, item)), item.get("count")
        if count is None:
            return port
        if not (port.dynamic and count in self.attrs and self.attrs[count].type == "int"):
            fix = "name an int attr, and add `dynamic: true`"
            raise Problem("bad_type", f"{count} cannot count the tensors of {name}", fix, item.value["count"].location)
        return replace(port, count=count)

    def requirement(self, name: str, item: Item) -> Requirement:
        check = item.value["check"]
        text = " ".join(check.text.split())
        return Requirement(name, text, self.expression(check), check.location, item.get("message", "").strip())

    def traits(self) -> Traits:
        found = self.each("traits", self.trait)
        if found.pop("elementwise", False):
            every_axis = self.expression(Item("all", self.document.location))
            found |= {"independent_axes": every_axis, "broadcast": tuple(self.document.get("inputs", ()))}
        return Traits(**found)

    def trait(self, name: str, item: Item) -> Any:
        if name in ("independent_axes", "value"):
            return self.expression(item)
        for port in item.value if isinstance(item.value, list) else ():
            if port.value not in (inputs := self.document.get("inputs", ())):
                raise Problem("unknown_name", f"there is no input {port.value}", suggest(port.value, inputs))
        if name == "segments" and len(item.value) != 2:
            raise Problem("bad_value", "segments must name two inputs", "list the ids, and then the items")
        return tuple(item.plain()) if isinstance(item.value, list) else item.value
