"""Saves imported ops as YAML files, one for each, and leaves edited files alone."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from graphop.base.errors import Diagnostic, Location, Problem
from graphop.base.files import write_atomically
from graphop.text.documents import read_file, scalar
from graphop.tools.regop.reader import Imported

_STAMP = "# Imported from REG_OP. `graphop import` will not overwrite your edits (checksum {}).\n"
_SHORT_FORMS = (["type"], ["dtypes"])
_YAML_1_1_WORDS = re.compile(r"yes|no|on|off|=|<<|[-+]?\.?[0-9][-0-9a-fxo_:.]*", re.IGNORECASE)
_LONGEST_STEM = 100


def save_specs(ops: Iterable[Imported], folder: Path, force: bool, findings: list[Diagnostic]) -> int:
    """Gives the number of ops whose files are now up to date."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = {file.name.lower(): file.name for file in folder.iterdir()}
    saved = 0
    for op in sorted(ops, key=lambda op: op.spec.name):
        path, body = folder / _file_name(op.spec.name, taken), to_yaml(op.document).encode()
        text, old = _stamp(body) + body, _old_text(path)
        if old is not None and not force and not old.startswith(_stamp(old.partition(b"\n")[2])):
            message = f"this file was edited or was not imported, so {op.spec.name} is not written to it"
            findings.append(Diagnostic("edited_spec", message, Location(str(path)), "pass --force to overwrite it"))
            continue
        if old != text:
            with write_atomically(path) as file:
                file.write(text)
        saved += 1
    return saved


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _stamp(body: bytes) -> bytes:
    return _STAMP.format(_checksum(body)).encode()


def _old_text(path: Path) -> bytes | None:
    """None if there is no such file, and empty if it is nothing that an import could have left."""
    if path.is_symlink() or not path.is_file():
        return b"" if path.is_symlink() or path.exists() else None
    try:
        return read_file(path).replace(b"\r\n", b"\n")  # git may have changed the line ends.
    except Problem:
        return b""


def _file_name(op: str, taken: dict[str, str]) -> str:
    """`Op.yaml`, with a suffix if the name is long, is not ASCII, or differs from another file's only in case."""
    stem = re.sub(r"[^A-Za-z0-9]", "_", op[:_LONGEST_STEM])
    plain, suffixed = f"{stem}.yaml", f"{stem}-{_checksum(op.encode())}.yaml"
    is_free = stem == op and suffixed.lower() not in taken and taken.setdefault(plain.lower(), plain) == plain
    return plain if is_free else suffixed


def to_yaml(document: dict[str, Any]) -> str:
    """Emits events, which is several times faster than `yaml.dump` and lets each value choose its style."""
    start = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    events = [*start, *_events(document, 0), yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, width=110, allow_unicode=True)
    return text


def _events(value: Any, depth: int) -> Iterator[yaml.Event]:
    is_entry = depth == 2  # A port, an attr, a type variable or a graph.
    if isinstance(value, dict) and is_entry and list(value) in _SHORT_FORMS:
        yield from _events(next(iter(value.values())), depth + 1)
    elif isinstance(value, dict):
        fits_one_line = is_entry and "doc" not in value and "[..." not in value.get("type", "")
        yield yaml.MappingStartEvent(None, None, True, flow_style=fits_one_line)
        for key, each in value.items():
            yield _text_event(key)
            yield from _events(each, depth + 1)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=True)
        for each in value:
            yield from _events(each, depth + 1)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        yield _text_event(value)
    else:
        node = yaml.representer.SafeRepresenter().represent_data(value)
        yield yaml.ScalarEvent(None, None, (True, False), node.value)


def _text_event(text: str) -> yaml.Event:
    """Quotes what YAML 1.2 or 1.1 would not read as text."""
    may_be_plain = scalar(text) is text and not _YAML_1_1_WORDS.fullmatch(text)
    return yaml.ScalarEvent(
        None, None, (True, True), text, style="|" if "\n" in text else None if may_be_plain else '"'
    )
