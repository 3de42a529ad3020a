"""Findings for people, programs, GitHub and code scanners. What they quote from a file stays text in each."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphop.base.errors import Diagnostic, FileError, Location, Problem
from graphop.base.files import real_path
from graphop.text.documents import read_file, text_lines

_SHOWN_COLUMNS = 120
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # All but the line feed.
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def printable(words: str) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROL.sub(lambda found: " " if found[0] == "\t" else "\ufffd", words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _with_sources(findings: Iterable[Diagnostic]) -> Iterable[tuple[Diagnostic, str, int]]:
    """Each finding with its source line, or the part around it of a long one, and its offset in that."""
    files: dict[str, list[str]] = {}
    for finding in findings:
        file, line, column = finding.location or Location("")
        if file not in files:
            files[file] = []
            with suppress(Problem, OSError):
                if Path(file).is_file():  # A pipe cannot be read twice.
                    lines = text_lines(read_file(Path(file)))
                    files[file] = [] if any("\0" in each for each in lines) else lines  # Binary has no lines to show.
        source = files[file][line - 1] if line <= len(files[file]) else ""
        start = column - _SHOWN_COLUMNS // 2 if column > _SHOWN_COLUMNS else 0
        yield finding, source[start : start + 2 * _SHOWN_COLUMNS], column - 1 - start


def text(findings: Iterable[Diagnostic]) -> str:
    blocks = []
    for finding, source, offset in _with_sources(findings):
        place = f"{finding.location}: " if finding.location else ""
        lines = [f"{place}{finding.severity}: {finding.message} [{finding.code}]"]
        if source.strip() and finding.location:
            lines += [f"{finding.location.line:>5} | {source}", f"{'':>5} | {' ' * offset}^"]
        if finding.fix:
            lines.append(f"{'fix':>5}: {finding.fix}")
        blocks.append("\n".join(printable(line.replace("\n", "; ")) for line in lines))
    return "\n\n".join(blocks)


def error_text(error: Exception) -> str:
    if isinstance(error, FileError):
        return text(error.diagnostics)
    return printable(f"error: {str(error) or 'out of memory'}")


def json_report(findings: Sequence[Diagnostic], counts: Mapping[str, int]) -> str:
    entries = [
        (finding.location._asdict() if finding.location else dict.fromkeys(Location._fields))
        | {name: getattr(finding, name) for name in ("severity", "code", "message", "fix")}
        | {"source": source}
        for finding, source, _ in _with_sources(findings)
    ]
    return json.dumps({"diagnostics": entries, "summary": counts}, indent=2)


def _relative(file: str) -> Path:
    """CI services match a finding to a file by its path from the repository's root."""
    here, path = Path.cwd(), Path(os.path.abspath(file))
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    return next((each.relative_to(root) for each in (path, real_path(path)) if each.is_relative_to(root)), path)


def _with_fix(finding: Diagnostic) -> str:
    return f"{finding.message}; {finding.fix}" if finding.fix else finding.message


def github(findings: Iterable[Diagnostic]) -> str:
    """Workflow commands, one a line, in which % escapes whatever would end a field."""

    def escaped(words: object, special: str) -> str:
        return printable(re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", str(words)))

    lines = []
    for finding in findings:
        fields: dict[str, object] = {}
        message = _with_fix(finding)
        if place := finding.location:
            fields = {"file": _relative(place.file), "line": place.line, "col": place.column}
            # GitHub makes annotations of only the first ten, and its log shows only the message.
            message = f"{place._replace(file=str(fields['file']))}: {message}"
        listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in (fields | {"title": finding.code}).items())
        lines.append(f"::{finding.severity} {listed}::{escaped(message, '')}")
    return "\n".join(lines)


def sarif(findings: Sequence[Diagnostic], anywhere: Location) -> str:
    """GitHub refuses a whole log if one result has no location, so those that have none are put `anywhere`."""
    rules = {code: index for index, code in enumerate(sorted({finding.code for finding in findings}))}
    described = [{"id": code, "shortDescription": {"text": code.replace("_", " ").capitalize()}} for code in rules]
    run = {
        "tool": {"driver": {"name": "graphop", "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _sarif_result(each, each.location or anywhere, rules[each.code], source)
            for each, source, _ in _with_sources(findings)
        ],
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_result(finding: Diagnostic, place: Location, rule: int, source: str) -> dict[str, Any]:
    from urllib.parse import quote

    # Even in SARIF's plain text, {0} is a placeholder and [words](target) is a link.
    message = _with_fix(finding).replace("{", "{{").replace("}", "}}").replace("](", "] (")
    result = {"ruleId": finding.code, "ruleIndex": rule, "level": finding.severity, "message": {"text": message}}
    path = _relative(place.file)
    physical = {
        "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(bytes(path))},
        "region": {"startLine": place.line, "startColumn": place.column},
        "contextRegion": {"startLine": place.line, "snippet": {"text": source}},
    }
    return result | {"locations": [{"physicalLocation": physical}]}
