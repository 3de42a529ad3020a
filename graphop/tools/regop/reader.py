"""Reads the ops that C++ files declare as spec documents, and checks them as any other spec is checked."""

import hashlib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from graphop.base.errors import Diagnostic, Location, Problem, listing, rationed_suggestions, suggest
from graphop.spec.model import Spec
from graphop.spec.reader import read_spec
from graphop.text.documents import Item, odd_character, read_file
from graphop.tools.regop.constants import Code
from graphop.tools.regop.doxygen import SECTIONS, read_comment
from graphop.tools.regop.op_def import op_def_names, read_op_def
from graphop.tools.regop.syntax import END, Clause, Declaration, Header, Token
from graphop.tools.regop.type_lists import read_types
from graphop.tools.regop.values import DefaultReader, read_kind

_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
SUFFIXES = (".h", ".hh", ".hpp", ".hxx", *_SOURCE_SUFFIXES)


class Macro(NamedTuple):
    section: str  # The key of a spec that it adds to.
    arguments: tuple[str, ...]  # After the name.
    flag: str = ""


MACROS = {
    "INPUT": Macro("inputs", ("type",)),
    "OPTIONAL_INPUT": Macro("inputs", ("type",), "optional"),
    "DYNAMIC_INPUT": Macro("inputs", ("type",), "dynamic"),
    "OUTPUT": Macro("outputs", ("type",)),
    "DYNAMIC_OUTPUT": Macro("outputs", ("type",), "dynamic"),
    "ATTR": Macro("attrs", ("kind", "default")),
    "REQUIRED_ATTR": Macro("attrs", ("kind",)),
    "DATATYPE": Macro("types", ("type",)),
    "GRAPH": Macro("graphs", ()),
    "DYNAMIC_GRAPH": Macro("graphs", (), "dynamic"),
}


class Imported(NamedTuple):
    document: dict[str, Any]  # What its YAML file holds.
    spec: Spec  # With locations in the header.

    def signature(self) -> str:
        """Equal for declarations that differ only in their docs."""
        sections = {key: entries for key, entries in self.document.items() if isinstance(entries, dict)}
        return repr([(key, name, _without_doc(entry)) for key in sections for name, entry in sections[key].items()])


def _without_doc(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "doc"}


def read_headers(paths: Iterable[Path], findings: list[Diagnostic]) -> dict[str, Imported]:
    """The ops in these files and in those below these folders, by name.

    Of two with one name, the first is kept. An OpDef counts only where there is no REG_OP, which is the op's signature
    on every chip and has its docs.
    """
    ops: dict[str, Imported] = {}
    headers, seen, declared = [], set(), set[str]()
    for file, is_source in (each for path in paths for each in _files(path)):
        try:
            source = read_file(file)
        except Problem as problem:
            findings.append(problem.diagnostic(Location(str(file))))
            continue
        if (digest := hashlib.sha256(source).digest()) not in seen and (not is_source or _has_op_add(source)):
            seen.add(digest)
            header = Header(source, str(file), findings)
            _add(ops, _reg_ops(header), findings)
            declared |= header.declared
            headers += [header] * any(op_def_names(header))
    for header in headers:
        _add(ops, _op_defs(header, declared), findings)
    return ops


def _files(path: Path) -> list[tuple[Path, bool]]:
    """Each with whether it is a folder's source file. A REG_OP in one of those is a test's or a private copy."""
    if not path.is_dir():
        return [(path, False)]
    files = sorted(file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES)
    return [(file, file.suffix.lower() in _SOURCE_SUFFIXES) for file in files if file.is_file()]


def _has_op_add(source: bytes) -> bool:
    return b"OP_ADD" in source.replace(b"\0", b"")  # In UTF-16 too.


def _add(ops: dict[str, Imported], more: list[Imported], findings: list[Diagnostic]) -> None:
    for op in more:
        first = ops.setdefault(op.spec.name, op)
        if first is not op and first.signature() != op.signature():
            message = f"left out this {op.spec.name}, which differs from the one at {first.spec.location}"
            findings.append(Diagnostic("duplicate_op", message, op.spec.location, "rename one", "warning"))


def read_header(source: bytes, file: str, findings: list[Diagnostic]) -> list[Imported]:
    """One file's ops that have no error."""
    header = Header(source, file, findings)
    return _reg_ops(header) + _op_defs(header, header.declared)


@rationed_suggestions()
def _reg_ops(header: Header) -> list[Imported]:
    return [op for declaration in header.declarations() if (op := _OpReader(header, declaration).read())]


@rationed_suggestions()
def _op_defs(header: Header, skipped: set[str]) -> list[Imported]:
    code, ops = Code(header), []
    for name in (name for name in op_def_names(header) if name.text not in skipped):
        try:
            ops.append(_OpReader(header, read_op_def(code, name)).read())
        except Problem as problem:
            header.report(problem)
    return [op for op in ops if op]


def written_dtypes(words: list[str]) -> str:
    """As they stand before a port's shape."""
    return words[0] if len(words) == 1 else f"({' | '.join(words)})"


def _name(token: Token) -> str:
    return unicodedata.normalize("NFKC", token.text)  # As a spec's names are.


def _item(value: Any, location: Location) -> Item:
    if isinstance(value, dict):
        return Item({key: _item(each, location) for key, each in value.items()}, location)
    if isinstance(value, list):
        return Item([_item(each, location) for each in value], location)
    return value if isinstance(value, Item) else Item(value, location, None, str(value))


class _OpReader:
    def __init__(self, header: Header, declaration: Declaration) -> None:
        self.header, self.declaration = header, declaration
        self.sections: dict[str, dict[str, dict[str, Any]]] = {
            section: {} for section in ("types", "inputs", "attrs", "outputs", "graphs")
        }
        self.tokens: dict[tuple[str, str], Token] = {}  # Where each entry is named.
        self.ties: dict[tuple[str, str], str] = {}  # The type variable that a port names.
        self.list_types: list[str] = []  # The variables that give each tensor of a list a dtype of its own.

    def read(self) -> Imported | None:
        is_whole = True
        for clause in self.declaration.clauses:
            try:
                self.add(clause)
            except Problem as problem:
                self.header.report(problem)
                is_whole = False
        if not is_whole:
            return None
        self.untie_lists()
        self.settle_types()
        heading = {"op": _name(self.declaration.name)} | ({"doc": doc} if (doc := self.deal_docs()) else {})
        document = heading | {section: entries for section, entries in self.sections.items() if entries}
        items: dict[str, dict[str, Item]] = {}
        for (section, name), token in self.tokens.items():
            items.setdefault(section, {})[name] = _item(self.sections[section][name], self.header.locate(token))
        spec = read_spec(_item(heading | items, self.header.locate(self.declaration.name)), self.header.findings)
        return Imported(document, spec) if spec and self.has_only_stated_ties(spec) else None

    def add(self, clause: Clause) -> None:
        header, tokens = self.header, clause.tokens
        if not (macro := MACROS.get(clause.macro.text)):
            fix = suggest(clause.macro.text, [*MACROS, END])
            raise header.problem("header_syntax", f"REG_OP has no clause {clause.macro.text[:40]}", clause.macro, fix)
        # Only the last argument may hold commas.
        last = 2 * len(macro.arguments)
        commas = [token.text for token in tokens[1:last:2]]
        is_open_ended = macro.arguments[-1:] in (("type",), ("default",))
        if len(tokens) <= last or set(commas) - {","} or (len(tokens) > last + 1 and not is_open_ended):
            usage = f"{clause.macro.text}({', '.join(['name', *macro.arguments])})"
            fix = odd_character("".join(commas)) or f"write {usage}"
            raise header.problem("header_syntax", f"{clause.macro.text} has the wrong arguments", clause.macro, fix)
        if tokens[0].kind != "word":
            raise header.problem("bad_name", f"{tokens[0].text[:40]!r} is not a valid name", tokens[0])
        key = macro.section, _name(tokens[0])
        if key in self.tokens:
            fix = f"remove or rename one; the first is on line {header.locate(self.tokens[key]).line}"
            raise header.problem("duplicate_key", f"{key[1]} appears twice among the {key[0]}", tokens[0], fix)
        if macro.section == "attrs":
            entry = self.attr(tokens[2], tokens[4:])
        elif macro.section == "types":
            entry = self.type_variable(tokens[2:])
            self.list_types += [key[1]] * any(token.text == "ListTensorType" for token in tokens)
        else:
            entry = {"type": self.port_type(key, tokens[2:])} if macro.arguments else {}
        self.sections[macro.section][key[1]] = entry | ({macro.flag: True} if macro.flag else {})
        self.tokens[key] = tokens[0]

    def port_type(self, key: tuple[str, str], tokens: list[Token]) -> str:
        if len(tokens) == 1 and tokens[0].kind == "string":
            words = [self.variable_name(tokens[0])]
            self.ties[key] = words[0]
        else:
            words = read_types(self.header, tokens)
        return f"{written_dtypes(words)}[...]"

    def variable_name(self, token: Token) -> str:
        if token.kind != "string" or not (name := _name(token)[1:].removesuffix('"')).isidentifier():
            raise self.header.unexpected(token, 'the name of a DATATYPE, as in "T"')
        return name

    def type_variable(self, tokens: list[Token]) -> dict[str, Any]:
        if not any(token.text == "Promote" for token in tokens):
            return {"dtypes": read_types(self.header, tokens)}
        sources = (token for token in tokens if token.text not in ("ge", "::", "Promote", *"(){},"))
        return {"promote": [self.variable_name(token) for token in sources]}

    def attr(self, kind: Token, default: list[Token]) -> dict[str, Any]:
        entry: dict[str, Any] = {"type": read_kind(self.header, kind)}
        if default:
            reader = DefaultReader(self.header, default)
            value = reader.read(entry["type"])
            entry["default"] = None if (entry["type"], value) == ("dtype", "undefined") else value
            if reader.numbered:
                entry["doc"] = f"The default is the number of {listing(reader.numbered, 'and')}."
        return entry

    def untie_lists(self) -> None:
        """A spec's variable is one dtype for a whole list, so these ports get their dtypes in its place."""
        for variable in self.list_types:
            if words := self.sections["types"][variable].get("dtypes"):
                del self.sections["types"][variable], self.tokens["types", variable]
                for section, name in [key for key, tie in self.ties.items() if tie == variable]:
                    self.sections[section][name]["type"] = f"{written_dtypes(words)}[...]"
                    del self.ties[section, name]

    def settle_types(self) -> None:
        """A variable that only outputs use is the kernel's to choose."""
        bound = {variable for (section, _), variable in self.ties.items() if section == "inputs"}
        bound |= {name for name, attr in self.sections["attrs"].items() if attr["type"] == "dtype"}
        used = {*bound, *self.ties.values()}
        for name, variable in list(self.sections["types"].items()):
            if name not in used:
                self.header.warn(
                    "unused_type_variable", f"left out {name}, which no port uses", self.tokens["types", name]
                )
                del self.sections["types"][name], self.tokens["types", name]
            elif name not in bound and "dtypes" in variable:
                variable["open"] = True

    def deal_docs(self) -> str:
        """Adds each entry's doc, and gives the op's."""
        if "\N{REPLACEMENT CHARACTER}" in self.declaration.comment:
            message = "the comment before this op has bytes that are not UTF-8, and its doc shows them as U+FFFD"
            self.header.warn("bad_encoding", message, self.declaration.name, "save the header as UTF-8")
        doc, docs = read_comment(self.declaration.comment, self.sections)
        for section in SECTIONS:
            for name, text in docs[section].items():
                entry = self.sections[section][name]
                if text:
                    entry["doc"] = f"{text}\n{entry.get('doc', '')}".strip()
        return doc

    def has_only_stated_ties(self, spec: Spec) -> bool:
        """A spec reads one word as a variable or else a dtype, where a header tells them apart by quotes."""
        for section, ports in (("inputs", spec.inputs), ("outputs", spec.outputs)):
            for name, port in ports.items():
                if port.variable != self.ties.get((section, name)):
                    message = f"{port.type.removesuffix('[...]')} could be a dtype or a type variable"
                    self.header.report(Problem("bad_name", message, "rename the attr or the DATATYPE", port.location))
                    return False
        return True
