"""The comment in an imported spec that says where it came from, and what import wrote.

It holds a digest of each part of the document. A later import can so tell who has changed a part: the header's
author, the spec's, or both.
"""

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphop.base.files import real_path
from graphop.tools.regop.reader import SUFFIXES

Part = tuple[str, ...]  # The keys that lead to it, such as ("inputs", "x") or ("inputs", "x", "doc").
SECTIONS = ("types", "inputs", "attrs", "outputs", "graphs", "require")
BOUND_CONDITION = "supported_call"
_BINDING = (("stateful",), ("require", BOUND_CONDITION), ("body",))  # The parts that `import --bind` adds.

_NOTE = "# Imported from {}. `graphop import` keeps what you add.\n"
_DIGESTS = "# Leave this line as it is: {} {}\n"
_STAMP = re.compile(
    r'^# Imported from (".*")\. `graphop .*\n# Leave this line as it is: (\w+) ?(\S*) *\n', re.MULTILINE
)
_FIRST_STAMP = re.compile(r"\A# Imported from REG_OP\. .*\(checksum (\w+)\)\.\n")  # Version 0.1 wrote these.
_DIGEST_LENGTH = 4


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def _digest(value: Any) -> str:
    return base64.b64encode(bytes.fromhex(checksum(repr(value)))).decode()[:_DIGEST_LENGTH]


def parts(document: dict[str, Any]) -> Iterator[tuple[Part, Any]]:
    """A doc is a part of its own, and an entry in its short form counts as the long one."""
    for key, value in document.items():
        if key not in SECTIONS or not isinstance(value, dict):
            yield (key,), value
            continue
        short = {"types": "dtypes", "graphs": "doc", "require": "check"}.get(key, "type")
        for name, written in value.items():
            entry = dict(written) if isinstance(written, dict) else {short: written}
            doc = entry.pop("doc", None)
            yield (key, name), entry
            yield from [((key, name, "doc"), doc)] if doc else []


@dataclass(frozen=True)
class Stamp:
    header: str  # From the spec's folder.
    checksum: str  # Of the text that import would have written to an empty folder.
    digests: dict[str, str]  # That of each part's value, by that of its keys.

    @classmethod
    def of(cls, document: dict[str, Any], text: str, header: str, folder: Path) -> "Stamp":
        digests = {_digest(part): _digest(value) for part, value in parts(document)}
        return cls(os.path.relpath(real_path(header), real_path(folder)), checksum(text), digests)

    def has(self, part: Part) -> bool:
        return _digest(part) in self.digests

    def wrote(self, part: Part, value: Any) -> bool:
        return self.digests.get(_digest(part)) == _digest(value)

    def header_path(self, folder: Path) -> Path | None:
        """From the current folder. A spec cannot lead graphop to any other kind of file."""
        path = real_path(folder / self.header) if "\0" not in self.header else folder
        return Path(os.path.relpath(path)) if path.suffix.lower() in SUFFIXES else None

    def __str__(self) -> str:
        digests = "".join(key + value for key, value in self.digests.items())
        return _NOTE.format(json.dumps(self.header)) + _DIGESTS.format(self.checksum, digests)


def split_stamp(source: bytes) -> tuple[Stamp | None, str]:
    """A file's stamp, and the rest of its text."""
    text = source.decode(json.detect_encoding(source), "replace").replace("\r\n", "\n")  # git may change line ends.
    if match := _FIRST_STAMP.match(text):
        return Stamp("", match[1], {}), text[match.end() :]
    if not (match := _STAMP.search(text)):
        return None, text
    try:
        header = json.loads(match[1])
    except ValueError:
        return None, text
    words = re.findall("." * _DIGEST_LENGTH, match[3])
    digests = dict(zip(words[::2], words[1::2], strict=False))
    return Stamp(header, match[2], digests), text[: match.start()] + text[match.end() :]


def is_current(stamp: Stamp, document: dict[str, Any]) -> bool:
    """Whether the header still declares what it did, in the same order."""
    declared = [(_digest(part), _digest(value)) for part, value in parts(document)]
    return declared == [pair for pair in stamp.digests.items() if pair[0] not in map(_digest, _BINDING)]
