"""Brings a header's changes into a spec that someone has added to.

The header decides the ports, their dtypes, and the attrs with their defaults. The spec's author decides the rest.
"""

import ast
from collections.abc import Iterator
from typing import Any

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, Location, Problem
from graphop.spec.model import Attr, Spec
from graphop.spec.reader import read_specs
from graphop.text import expressions
from graphop.text.documents import Item, read_documents
from graphop.tools.regop.reader import Imported
from graphop.tools.regop.stamps import SECTIONS, Part, Stamp, parts
from graphop.tools.regop.yaml_text import rewritten

_DECLARED = ("inputs", "attrs", "outputs", "graphs")
_SET_BY_HEADER = ("type", "optional", "dynamic", "dtypes", "promote", "open")


def merged(text: str, stamp: Stamp, op: Imported, file: str, findings: list[Diagnostic]) -> str:
    """The file's new text. Raises a Problem if its edits cannot stand beside the header."""
    faults: list[Diagnostic] = []
    documents = read_documents(text, file, faults)
    if faults or len(documents) != 1 or not isinstance(documents[0].value, dict):
        raise Problem("edited_spec", faults[0].message if faults else "it does not hold just one spec")
    merge = _Merge(documents[0].plain(), stamp, op)
    if merge.mine != merge.result or merge.is_reordered():
        text = rewritten(text, documents[0], merge.document())
    if not (specs := read_specs(text, file, faults)):
        raise Problem("edited_spec", f"with the header's changes, {faults[0].message}")
    for contradiction in _contradictions(specs[0], op.spec):
        raise Problem("edited_spec", contradiction)
    for part in merge.overruled:
        message = f"kept your {'.'.join(part)}, though the header's has changed"
        findings.append(Diagnostic("edited_spec", message, Location(file), f"see {op.spec.location}", "warning"))
    return text


class _Merge:
    def __init__(self, document: dict[str, Any], stamp: Stamp, op: Imported) -> None:
        self.written, self.stamp, self.op = document, stamp, op
        self.mine, self.theirs = dict(parts(document)), dict(parts(op.document))
        self.overruled: list[Part] = []
        self.result = {part: value for part, value in self.mine.items() if not self.has_gone(part)}
        for part, value in self.theirs.items():
            if stamp.wrote(part, value) or self.mine.get(part) == value:
                continue
            if part not in self.mine or stamp.wrote(part, self.mine[part]):
                self.result[part] = value
            elif len(part) == 2 and part[0] != "require":
                self.result[part] = self.combined(part)
            else:
                self.overruled.append(part)

    def has_gone(self, part: Part) -> bool:
        """Whether the header has dropped it. A port or an attr takes its edits with it."""
        entry = part[:2]
        if entry[0] in _DECLARED and self.stamp.has(entry) and entry not in self.theirs:
            return True
        return part not in self.theirs and self.stamp.wrote(part, self.mine[part])

    def combined(self, part: Part) -> dict[str, Any]:
        mine, theirs = self.mine[part], self.theirs[part]
        replaced = (*_SET_BY_HEADER, "default") if part[0] == "attrs" else _SET_BY_HEADER
        entry = theirs | {key: value for key, value in mine.items() if key not in replaced}
        if part[0] in ("inputs", "outputs"):
            words = theirs["type"].removesuffix("[...]")
            sides = _sides(mine)
            if getattr(self.op.spec, part[0])[part[1]].variable is None and self.follows(sides[0][0], words):
                words = sides[0][0]
            entry["type"] = " | ".join(dict.fromkeys(words + shape for _, shape in sides))
        return dict(entry)

    def follows(self, variable: str, words: str) -> bool:
        """Gives a variable that was added by hand the new dtypes, if all its ports still have the same ones."""
        users = [part for part in self.result if len(part) == 2 and part[0] in ("inputs", "outputs")]
        users = [part for part in users if part in self.mine and _sides(self.mine[part])[0][0] == variable]
        allowed = {frozenset(getattr(self.op.spec, key)[name].dtypes) for key, name in self.theirs.keys() & users}
        for part, key in ((("types", variable), "dtypes"), (("attrs", variable), "choices")):
            if part in self.result and len(allowed) == 1:
                self.result[part] = self.result[part] | {key: words.strip("()").split(" | ")}
                return True
        return False

    def order(self, section: str) -> list[str]:
        names = [part[1] for part in self.result if part[0] == section and len(part) == 2]
        declared = list(self.op.document.get(section, ())) if section in _DECLARED else []
        return [name for name in declared if name in names] + [name for name in names if name not in declared]

    def is_reordered(self) -> bool:
        return any(
            self.order(key) != list(self.written[key])
            for key in _DECLARED
            if (key,) not in self.mine and key in self.written
        )

    def document(self) -> dict[str, Any]:
        """Each key stays where it was, and a new one comes after the one that it follows in the header's document."""
        keys = list(self.written)
        for before, key in zip(self.op.document, list(self.op.document)[1:], strict=False):
            if key not in keys:
                keys.insert(keys.index(before) + 1 if before in keys else 0, key)
        document = {}
        for key in keys:
            if key in SECTIONS and (names := self.order(key)):
                document[key] = {name: self.entry(key, name) for name in names}
            elif (key,) in self.result:
                document[key] = self.result[key,]
        return document

    def entry(self, section: str, name: str) -> Any:
        own = [(section, name), (section, name, "doc")]
        if all(self.result.get(part) == self.mine.get(part) for part in own):
            return self.written[section][name]
        return self.result[own[0]] | ({"doc": self.result[own[1]]} if own[1] in self.result else {})


def _sides(port: dict[str, Any]) -> list[tuple[str, str]]:
    """Each alternative of a port's type, as its dtypes and its shape."""

    def sides(node: ast.expr) -> list[tuple[str, str]]:
        if isinstance(node, ast.BinOp):
            return sides(node.left) + sides(node.right)
        if isinstance(node, ast.Subscript):
            dims = ", ".join(map(ast.unparse, expressions.elements(node.slice)))
            return [(ast.unparse(node.value), f"[{dims}]")]
        return [(ast.unparse(node), "")]

    return sides(expressions.parse(Item(str(port.get("type")), Location(""))))


def _setting(spec: Spec, attr: Attr) -> tuple[Any, ...]:
    follows_variable = attr.type == "dtype" and attr.default in spec.types  # A header can only leave it undefined.
    return attr.type, attr.required, repr(None if follows_variable else attr.default)


def _contradictions(spec: Spec, declared: Spec) -> Iterator[str]:
    """A spec may say more than its header, and allow less."""
    if spec.name != declared.name:
        yield "the op's name is not the header's"
    for section in _DECLARED:
        mine, theirs = getattr(spec, section), getattr(declared, section)
        if list(mine) != list(theirs):
            yield f"its {section} are not the header's, which are {', '.join(theirs) or 'none'}"
        for one, other in zip(mine.values(), theirs.values(), strict=True):
            if section == "attrs":
                agrees = _setting(spec, one) == _setting(declared, other)
            elif section == "graphs":
                agrees = one.dynamic == other.dynamic
            else:
                is_open = one.variable in spec.attrs and one.dtypes == dtypes.RUNNABLE
                agrees = (one.optional, one.dynamic) == (other.optional, other.dynamic)
                agrees &= is_open or set(one.dtypes) <= set(other.dtypes)
            if not agrees:
                yield f"{one.name} is not as {other.location} declares it"
