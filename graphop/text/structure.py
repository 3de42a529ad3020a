"""Describes the keys and nesting of a document, to check it and to export it as JSON Schema."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from graphop.base import limits
from graphop.base.errors import Diagnostic, suggest
from graphop.text.documents import Item, normal_name, odd_character

Schema = dict[str, Any]


class Form(Protocol):
    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        """The item in its long form and without its faulty parts, or None if nothing of it is usable."""

    def schema(self) -> Schema: ...


def _reject(item: Item, what: str, expected: str, findings: list[Diagnostic]) -> None:
    found = {dict: "a mapping", list: "a list", type(None): "empty"}.get(type(item.value), repr(item.text[:40]))
    place = item.heading if item.value is None else item.location
    lacks_space = "mapping" in expected and re.match(r"\w+:\S", item.text)
    fix = odd_character(item.text) or ("put a space after the colon" if lacks_space else f"write {expected}")
    findings.append(Diagnostic("wrong_type", f"{what} is {found}, but must be {expected}", place, fix))


def _with_value(item: Item, value: Any) -> Item:
    return Item(value, item.location, item.key_location)


@dataclass
class Leaf:
    description: str
    accepts: Callable[[Any], bool]
    json: Schema

    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        if self.accepts(item.value):
            return item
        _reject(item, what, self.description, findings)
        return None

    def schema(self) -> Schema:
        return self.json


class _Name(Leaf):
    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        return super().clean(item, what, findings) and replace(item, value=normal_name(item.value))


ANYTHING = Leaf("anything", lambda _: True, {})
TEXT = Leaf("text", lambda value: isinstance(value, str), {"type": "string"})
PROSE = Leaf("text", lambda value: not isinstance(value, list | dict), {"not": {"type": ["array", "object"]}})
NAME = _Name("a name", lambda value: isinstance(value, str) and value.isidentifier(), {"type": "string"})
FLAG = Leaf("true or false", lambda value: isinstance(value, bool), {"type": "boolean"})
NUMBER = Leaf("a number", lambda value: type(value) in (int, float), {"type": "number"})
COUNT = Leaf("a whole number from 1", lambda value: type(value) is int and value > 0, {"type": "integer", "minimum": 1})
FORMAT_VERSION = Leaf("1, the format that this graphop reads", lambda value: repr(value) == "1", {"const": 1})
EXPRESSION = Leaf(
    "an expression", lambda value: not isinstance(value, dict | None), {"not": {"type": ["object", "null"]}}
)


@dataclass
class ListOf:
    """A list; one scalar stands for a list of it."""

    element: Form

    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        if isinstance(item.value, dict):
            _reject(item, what, "a list", findings)
            return None
        elements = item.value if isinstance(item.value, list) else [] if item.value is None else [item]
        cleaned = (self.element.clean(element, f"an entry of {what}", findings) for element in elements)
        return _with_value(item, [element for element in cleaned if element])

    def schema(self) -> Schema:
        element = self.element.schema()
        single = {"allOf": [element, {"not": {"type": "object"}}]}
        return {"anyOf": [{"type": ["array", "null"], "items": element}, single]}


@dataclass
class Named:
    """A mapping from names that the user chooses. With `or_list`, a list of names stands for one to nulls."""

    element: Form
    or_list: bool = False
    most: int = sys.maxsize

    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        entries = {} if item.value is None else item.value
        if self.or_list and not isinstance(entries, dict):
            names = ListOf(TEXT).clean(item, what, findings)
            entries = {normal_name(name.value): Item({}, name.location) for name in names.value} if names else {}
            return _with_value(item, entries)
        if not isinstance(entries, dict):
            _reject(item, what, "a mapping of names", findings)
            return None
        if len(entries) > self.most:
            findings.append(limits.exceeded(what, self.most, "entries").diagnostic(item.heading))
            return None
        kept = {}
        for name, entry in entries.items():
            if not name.isidentifier():
                fix = odd_character(name) or "use letters, digits and underscores, and start with a letter"
                findings.append(Diagnostic("bad_name", f"{name!r} is not a valid name", entry.heading, fix))
            elif cleaned := self.element.clean(entry, name, findings):
                kept[name] = cleaned
        return _with_value(item, kept)

    def schema(self) -> Schema:
        mapping = {"type": ["object", "null"], "additionalProperties": self.element.schema()}
        return {"anyOf": [mapping, ListOf(TEXT).schema()]} if self.or_list else mapping


@dataclass
class Record:
    """A mapping with fixed keys, each with its form and doc. Anything else is short for the key `short`."""

    fields: dict[str, tuple[Form, str]]
    required: tuple[str, ...] = ()
    short: str = ""

    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        if not isinstance(item.value, dict):
            if not self.short:
                _reject(item, what, "a mapping", findings)
                return None
            cleaned = self.fields[self.short][0].clean(item, what, findings)
            return cleaned and _with_value(item, {self.short: cleaned})
        kept = {}
        for key, entry in item.value.items():
            if key not in self.fields:
                fix = odd_character(key) or suggest(key, self.fields)
                findings.append(Diagnostic("unknown_key", f"{what} has an unknown key {key!r}", entry.heading, fix))
            elif cleaned := self.fields[key][0].clean(entry, key, findings):
                kept[key] = cleaned
        for key in self.required:
            if key not in item.value:
                findings.append(Diagnostic("missing_key", f"{what} has no {key}", item.heading, f"add `{key}:`"))
        return _with_value(item, kept) if all(key in kept for key in self.required) else None

    def schema(self) -> Schema:
        properties = {key: form.schema() | {"description": doc} for key, (form, doc) in self.fields.items()}
        record: Schema = {"type": "object", "properties": properties, "required": list(self.required)}
        record |= {"additionalProperties": False}
        return {"anyOf": [record, self.fields[self.short][0].schema()]} if self.short else record
