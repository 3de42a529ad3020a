"""Reads YAML, with the scalars of version 1.2, into items that remember their place."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from graphop.base import limits
from graphop.base.errors import Diagnostic, Location, Problem

_WORDS: dict[str, Any] = {"": None, "~": None}
for _word, _value in {"null": None, "true": True, "false": False}.items():
    _WORDS |= dict.fromkeys((_word, _word.title(), _word.upper()), _value)
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,400})|(?P<based>0x[0-9a-fA-F]{1,400}|0o[0-7]{1,400})"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)
_TERM = re.compile(r"[\w.]+|[^\s,)\]]")
_LONGEST_WORD = 32  # Longer ones count as several terms, or aliases could multiply them for nothing.
YAML_SUFFIXES = (".yaml", ".yml")
QUOTE_IT = "inside { } or [ ], quote any value that holds a comma or a bracket"


@dataclass(slots=True)
class Item:
    """A scalar, a list of items or a dict of them."""

    value: Any
    location: Location
    key_location: Location | None = None  # Of the key that it stands under.
    text: str = ""  # A scalar as written.

    @property
    def heading(self) -> Location:
        return self.key_location or self.location

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return [item.plain() for item in self.value] if isinstance(self.value, list) else self.value

    def get(self, key: str, default: Any = None) -> Any:
        """The value under a mapping's key."""
        return self.value[key].value if key in self.value else default


def yaml_files(folder: Path) -> list[Path]:
    """Those below the folder, apart from hidden ones and those in a virtual environment."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and not os.path.exists(f"{parent}/{name}/pyvenv.cfg")]
        found += [Path(parent, name) for name in files if name[0] != "." and name.lower().endswith(YAML_SUFFIXES)]
    return sorted(file for file in found if file.is_file())


def text_lines(source: bytes) -> list[str]:
    """A file's lines as YAML counts them, for showing to a user."""
    return re.split("\r\n|[\r\n\x85\u2028\u2029]", source.decode(json.detect_encoding(source), errors="replace"))


def read_file(path: Path) -> bytes:
    """Raises a Problem if the file cannot be read or is too long."""
    try:
        with path.open("rb") as file:
            return within_size_limit(file.read(limits.FILE_BYTES + 1))
    except (OSError, ValueError) as error:
        raise Problem("unreadable_file", f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def within_size_limit(source: bytes) -> bytes:
    if len(source) > limits.FILE_BYTES:
        raise limits.exceeded("the file", limits.FILE_BYTES, "bytes")
    return source


def read_documents(source: Path | bytes | str, file: str, findings: list[Diagnostic]) -> list[Item]:
    """The documents in a file or a text, without the empty ones. What is wrong goes to `findings`."""
    documents = []
    try:
        if isinstance(source, str):
            source = source.encode(errors="surrogatepass")
        source = read_file(source) if isinstance(source, Path) else within_size_limit(source)
        for document in _Composer(source, file, findings).documents():
            if document.value is not None:
                documents.append(document)
    except Problem as problem:
        findings.append(problem.diagnostic(Location(file)))
    except yaml.YAMLError as error:
        assert isinstance(source, bytes)
        findings.append(_syntax_error(error, source, file))
    return documents


def _syntax_error(error: yaml.YAMLError, source: bytes, file: str) -> Diagnostic:
    if isinstance(error, yaml.reader.ReaderError):
        place = Location(file, source.count(b"\n", 0, error.position) + 1)
        return Diagnostic("bad_encoding", f"the file is not plain text: {error.reason}", place, "save it as UTF-8")
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    mark, context = error.problem_mark, error.context or ""
    if "simple key" in context:  # The parser gives up only on the line after the faulty one.
        mark = error.context_mark or mark
    place = Location(file, mark.line + 1, mark.column + 1)
    lines = text_lines(source)
    line = "".join(lines[mark.line : mark.line + 1])
    if "nesting depth" in str(error.problem):  # The parser reads ahead, and so may meet its own limit before ours.
        return limits.exceeded("the nesting", limits.NESTING, "levels").diagnostic(place)
    if "\t" in line or "tab" in str(error.problem):
        fix = "indent with spaces, since YAML does not allow tabs"
    elif line.lstrip().startswith("```"):
        fix = "remove the Markdown fence"
    elif mark.line and (colon := re.search(r":[^\S ]", lines[mark.line - 1])) and odd_character(colon[0]):
        fix = f"on line {mark.line}, {odd_character(colon[0])}"  # Its key was read as text that runs on to this line.
    elif "flow" in context:
        fix = odd_character(line) or QUOTE_IT
    else:
        fix = odd_character(line) or "check the indentation, and quote a value that holds ': ' or starts with a bracket"
    return Diagnostic("yaml_syntax", f"{error.problem} {context}".strip(), place, fix)


def odd_character(text: str) -> str:
    """Advice on a character that word processors and web pages put in place of a plain one."""
    for character in text:
        if not character.isascii() and unicodedata.category(character)[0] in "PZSC":
            name = unicodedata.name(character, "control character").lower()
            kind = "typographic quote" if "quotation" in name else "character"
            return f"replace the {kind} {character!r} (U+{ord(character):04X}, {name}) with a plain one"
    return ""


def normal_name(text: str) -> str:
    """As Python does to the names in an expression, so that é matches é however an editor composed it."""
    return unicodedata.normalize("NFKC", text) if text.isidentifier() else text


def scalar(text: str) -> Any:
    """The value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    if match["decimal"] or match["based"]:
        return int(text, 10 if match["decimal"] else 0)
    return float(text if match["float"] else text.replace(".", ""))


class _Composer:
    """Builds items from the C parser's events, which is five times faster than `yaml.compose`."""

    def __init__(self, source: bytes, file: str, findings: list[Diagnostic]) -> None:
        self.next_event = yaml.CSafeLoader(source).get_event
        self.file, self.findings = file, findings
        self.anchors: dict[str, tuple[Item, int, int]] = {}  # With its number of terms and its height.
        self.terms = self.deepest = 0

    def documents(self) -> Iterator[Item]:
        while event := self.next_event():
            if isinstance(event, yaml.DocumentStartEvent):
                yield self.compose(self.next_event(), 0)

    def count(self, terms: int, depth: int, location: Location) -> None:
        self.terms += terms
        if depth > self.deepest:
            self.deepest = depth
        if self.terms > limits.DOCUMENT_TERMS:
            raise limits.exceeded("with aliases expanded, the file", limits.DOCUMENT_TERMS, "terms").at(location)
        if depth > limits.NESTING:
            raise limits.exceeded("the nesting", limits.NESTING, "levels").at(location)

    def compose(self, event: Any, depth: int) -> Item:
        location = Location(self.file, event.start_mark.line + 1, event.start_mark.column + 1)
        if type(event) is yaml.AliasEvent:
            return self.alias(str(event.anchor), depth, location)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise Problem("yaml_syntax", f"the tag {event.tag} has no meaning here", "remove it", location)
        terms_before, deepest_before, self.deepest = self.terms, self.deepest, depth
        self.count(1 + len(getattr(event, "value", "")) // _LONGEST_WORD, depth, location)
        if type(event) is yaml.MappingStartEvent:
            item = Item(self.mapping(depth + 1, bool(event.flow_style)), location)
        elif type(event) is yaml.SequenceStartEvent:
            item = Item(list(self.children(yaml.SequenceEndEvent, depth + 1)), location)
        elif event.style or event.tag:
            item = Item(event.value, location._replace(column=location.column + 1), None, event.value)
        else:
            item = Item(scalar(event.value), location, None, event.value)
        if type(item.value) is str and not item.text.isidentifier():
            # Reading an expression costs by the term, as reading YAML does.
            self.count(_TERM.subn("", item.text, limits.DOCUMENT_TERMS)[1], depth, location)
        if event.anchor:
            self.anchors[event.anchor] = item, self.terms - terms_before, self.deepest - depth
        if deepest_before > self.deepest:
            self.deepest = deepest_before
        return item

    def alias(self, anchor: str, depth: int, location: Location) -> Item:
        if anchor not in self.anchors:
            fix = "define it first, or quote a value that starts with *"
            raise Problem("yaml_syntax", f"no finished anchor is named {anchor}", fix, location)
        item, terms, height = self.anchors[anchor]
        self.count(terms, depth + height, location)
        return Item(item.value, item.location, None, item.text)

    def children(self, end: type, depth: int) -> Iterator[Item]:
        while type(event := self.next_event()) is not end:
            yield self.compose(event, depth)

    def mapping(self, depth: int, is_flow: bool) -> dict[str, Item]:
        entries: dict[str, Item] = {}
        merged: dict[str, Item] = {}
        children = self.children(yaml.MappingEndEvent, depth)
        for key, item in zip(children, children, strict=True):
            item.key_location = key.location
            name = normal_name(key.text)
            if isinstance(key.value, list | dict):
                raise Problem("yaml_syntax", "a key must be plain text", QUOTE_IT, key.location)
            if is_flow and item.value is None and name.count(")") > name.count("("):
                message = f"YAML split a call at a comma, and took {name} for a key"
                raise Problem("yaml_syntax", message, QUOTE_IT, key.location)
            if name == "<<":
                for base in item.value if isinstance(item.value, list) else [item]:
                    if not isinstance(base.value, dict):
                        raise Problem("yaml_syntax", "<< merges mappings only", location=base.location)
                    merged |= {key: item for key, item in base.value.items() if key not in merged}
            elif name in entries:
                fix = f"remove or rename one; the first is on line {entries[name].heading.line}"
                self.findings.append(Diagnostic("duplicate_key", f"the key {name} appears twice", key.location, fix))
            else:
                entries[name] = item
        return merged | entries
