"""Writes a spec's document as YAML, afresh or over a file whose comments and layout must be kept."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from graphop.text.documents import Item, read_documents, scalar

_SHORT_FORMS = (["type"], ["dtypes"])
_YAML_1_1_WORDS = re.compile(r"yes|no|on|off|=|<<|[-+]?\.?[0-9][-0-9a-fxo_:.]*", re.IGNORECASE)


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


def rewritten(text: str, old: Item, new: dict[str, Any]) -> str:
    """The text of the document `old`, with only the entries that differ in `new` written again."""
    afresh = to_yaml(new)
    lines = f"{text.removesuffix(chr(10))}\n".splitlines(keepends=True)
    patched = "".join(_patched(lines, range(len(lines)), old, new, "")) if _is_block(lines, old) else afresh
    is_right = [to_yaml(each.plain()) for each in read_documents(patched, "", [])] == [afresh]
    return patched if is_right else afresh  # An anchor may have gone with its entry.


def _is_block(lines: list[str], item: Item) -> bool:
    return isinstance(item.value, dict) and lines[item.location.line - 1][item.location.column - 1] not in "{&"


def _patched(lines: list[str], span: range, old: Item, new: dict[str, Any], section: str) -> Iterator[str]:
    """An entry takes with it the comments above it."""
    keys = {key: item.heading.line - 1 for key, item in old.value.items()}
    indent = old.location.column - 1
    starts = {}
    for key, start in keys.items():
        while start > span.start and re.match(rf" {{0,{indent}}}#|\s*$", lines[start - 1]):
            start -= 1
        starts[key] = start
    stops = dict(zip(starts, [*starts.values(), span.stop][1:], strict=True))
    yield from lines[span.start : min(starts.values())]
    for key, value in new.items():
        item = old.value.get(key)
        yield from lines[starts[key] : keys[key]] if item else ()
        if item and repr(item.plain()) == repr(value):
            yield from lines[keys[key] : stops[key]]
        elif item and not section and isinstance(value, dict) and _is_block(lines, item):
            yield from _patched(lines, range(keys[key], stops[key]), item, value, key)
        elif section:
            entry = to_yaml({section: {key: value}}).partition("\n")[2]
            yield textwrap.indent(textwrap.dedent(entry), " " * indent)
        else:
            yield to_yaml({key: value})
