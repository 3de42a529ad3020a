"""Deals a Doxygen comment out to an op and its ports, and gathers their docs into a comment again."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping

# The key of a spec that each @par describes.
SECTIONS = {"inputs": "Inputs", "outputs": "Outputs", "attrs": "Attributes", "graphs": "Graphs"}
Docs = dict[str, dict[str, str]]  # By section and name.

_TITLES = {"input": "inputs", "output": "outputs", "attribute": "attrs", "attr": "attrs", "graph": "graphs"}
_GUTTER = re.compile(r"^\s*+(?:/\*[*!]*+|//[/!]*+|\*++(?!\w+\*))?+\s*+", re.ASCII)
_HEADING = re.compile(r"[@\\](brief|details|par\d?|attention|see|note|warning|since|[Rr]eturns?)\b[\s:]*+(.*)")
_ENTRY = re.compile(
    r'(?P<bullet>[@\\]li|@|li )?+\s*+"?(?P<name>\w++)"?\s*+(?P<colon>[:\N{FULLWIDTH COLON}]|- )?\s*+(?P<text>.*)'
)
_PARAMETER = re.compile(r"[@\\]param\s*+(?:\[(?P<way>[a-z, ]*+)\])?\s*+(?P<name>\w++)[\s:]*+(?P<text>.*)")
_BULLET = re.compile(r"[@\\]li\b *")
# As in "Three inputs, including:".
_COUNT = re.compile(
    r"(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\d+)? ?"
    r"((input|output|attribute)s?\W{0,3})?(includ(e|es|ing))?\W{0,3}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#([0-9]{1,7});")
# What C++ or Doxygen would take for more than text.
_MARKUP = re.compile(r"(?<=\*)/|/(?=\*)|[@\\]|&(?=#)|(?<=\?)\?|(?<= )\.$|^[:,]|[^ -~]")


def read_comment(comment: str, names: Mapping[str, Collection[str]]) -> tuple[str, Docs]:
    """The op's doc, and those of the names in each section. What belongs to no name stays in the op's doc."""
    docs: dict[str, dict[str, list[str]]] = {section: {} for section in SECTIONS}
    own: list[str] = []
    for title, lines in _paragraphs(comment):
        lines = _deal_parameters(lines, names, docs)
        if section := _TITLES.get(title.lower().rstrip(": ").removesuffix("s").split(" ")[-1]):
            lines = _deal_entries(lines, names[section], docs[section])
        if text := _text(lines):
            own += ["", _text([f"{title.rstrip(':. ')}:"])] if title else [""]
            own.append(text)
        elif title and not section and " " in title and not title.endswith((":", "compatibility")):
            own += ["", _text([title])]  # A sentence was written as a title.
    return "\n".join(own).strip(), {
        section: {name: _text(lines) for name, lines in entries.items()} for section, entries in docs.items()
    }


def _paragraphs(comment: str) -> Iterator[tuple[str, list[str]]]:
    title, lines = "", []
    for raw in comment.removesuffix("*/").rstrip("*").splitlines():
        line = re.sub(r"\\n(?![a-z])", " ", _GUTTER.sub("", raw, count=1)).expandtabs(1).strip()
        line = line[:-1].rstrip() + "." if line.endswith(" .") else line
        if not (heading := _HEADING.match(line)):
            lines.append(line)
            continue
        yield title, lines
        command, rest = heading.groups()
        if command.startswith("par") or (command == "attention" and rest.startswith("Constraint")):
            title, colon, rest = rest.partition(":")
            title += colon
        else:
            title = "" if command in ("brief", "details") else f"{command.title()}:"
        lines = [rest.strip()]
    yield title, lines


def _deal_parameters(
    lines: list[str], names: Mapping[str, Collection[str]], docs: dict[str, dict[str, list[str]]]
) -> list[str]:
    """Takes out each `@param name text`, and gives the other lines."""
    rest: list[str] = []
    target = rest
    for line in lines:
        if parameter := _PARAMETER.match(line):
            sections = ["outputs"] if parameter["way"] == "out" else SECTIONS
            section = next((section for section in sections if parameter["name"] in names[section]), None)
            target = docs[section].setdefault(parameter["name"], []) if section else rest
            line = parameter["text"] if section else f"{parameter['name']}: {parameter['text']}"
        target.append(line)
        target = target if line or parameter else rest
    return rest


def _deal_entries(lines: list[str], names: Collection[str], docs: dict[str, list[str]]) -> list[str]:
    """Takes out each `@li name: text` with the rest of its paragraph, and gives the other lines."""
    entries = [_ENTRY.match(line) for line in lines]
    bulleted = {entry["name"] for entry in entries if entry and entry["bullet"] and entry["colon"]}
    rest: list[str] = []
    target = rest
    for line, entry in zip(lines, entries, strict=True):
        bullet, name, colon, text = entry.groups() if entry else ("",) * 4
        is_marked = (bullet and colon) or ((bullet or colon) and name not in bulleted and name not in docs)
        if is_marked and name in names and not text.startswith(","):
            target, line = docs.setdefault(name, []), text
        elif (bullet and colon) or (not line and any(target[-1:])):
            target = rest
        if target is not rest or not line or not _COUNT.fullmatch(line):
            target.append(line)
    return rest


def _text(lines: list[str]) -> str:
    text = _ENTITY.sub(_character, _BULLET.sub("- ", "\n".join(lines)))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in text.split("\n"))).strip()


def _character(entity: re.Match[str]) -> str:
    code = int(entity[1])
    return chr(code) if code <= sys.maxunicode and not 0xD800 <= code < 0xE000 else entity[0]


def write_comment(doc: str, docs: Docs) -> str:
    """Nothing in a doc can end the comment, or be taken for a command."""
    paragraphs = [f"@brief {_escaped(doc)}"] if doc else []
    for section, title in SECTIONS.items():
        if entries := [f"@li {name}: {_escaped(text, True)}" for name, text in docs[section].items() if text]:
            paragraphs.append("\n".join([f"@par {title}:", *entries]))
    lines = (f" * {line}".rstrip() for line in "\n\n".join(paragraphs).split("\n"))
    return "\n".join(["/**", *lines, " */\n"]) if paragraphs else ""


def _escaped(text: str, is_entry: bool = False) -> str:
    text = "\n".join(_MARKUP.sub(_entity, line.strip()) for line in text.split("\n"))
    return re.sub(r"\n(?=\n)", "&#10;", text) if is_entry else text  # An empty line would end the entry.


def _entity(match: re.Match[str]) -> str:
    return match[0] if not match[0].isascii() and match[0].isprintable() else f"&#{ord(match[0])};"
