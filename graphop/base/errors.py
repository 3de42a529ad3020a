"""The errors that a user's mistake raises, and the diagnostics that they carry."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphop.base.forks import import_module

_COMPARED_NAMES = 50_000  # A second or two of searching for suggestions.
_names_left: ContextVar[float] = ContextVar("names_left", default=math.inf)


class Location(NamedTuple):
    """A place in a file, counted from 1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def resolved(self) -> "Location":
        """Equal for every spelling of a path."""
        return self._replace(file=os.path.realpath(self.file))


@dataclass(frozen=True)
class Diagnostic:
    """One finding: its stable code, what is wrong, where, and the likely fix."""

    code: str
    message: str
    location: Location | None = None
    fix: str = ""
    severity: str = "error"

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        fix = f"; {self.fix}" if self.fix else ""
        return f"{place}{self.message.rstrip('.')}{fix} [{self.code}]"


class GraphopError(Exception):
    """A user's mistake. `code` is stable; the wording is not."""

    def __init__(self, message: str, code: str = "error") -> None:
        super().__init__(message)
        self.code = code


class InputError(GraphopError, ValueError):
    """A call's inputs or attrs are wrong. A Python kernel raises it with a code from its spec's `raises`."""


class FileError(GraphopError):
    """Everything that is wrong with one or more files."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.diagnostics = sorted(dict.fromkeys(diagnostics), key=lambda found: found.location or ())
        super().__init__("\n".join(map(str, self.diagnostics)), self.diagnostics[0].code)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostics,), self.__dict__


class SpecError(FileError):
    """Op specs are wrong, or a kernel disagrees with its spec."""


class GraphError(FileError):
    """A graph is wrong."""


class Problem(Exception):
    """A mistake, found by code that cannot know how it will be reported. It never reaches a user."""

    def __init__(self, code: str, message: str, fix: str = "", location: Location | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.fix, self.location = code, message, fix, location

    def at(self, location: Location) -> "Problem":
        self.location = self.location or location
        return self

    def diagnostic(self, location: Location | None = None, subject: str = "") -> Diagnostic:
        message = f"{subject}: {self.message}" if subject else self.message
        return Diagnostic(self.code, message, self.location or location, self.fix)

    def input_error(self, subject: str, location: Location | None = None) -> InputError:
        return InputError(str(self.diagnostic(location, subject)), self.code)


def listing(names: Iterable[object], joiner: str = "or", most: int = 16) -> str:
    """As in "a, b or c"."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


@contextmanager
def rationed_suggestions() -> Iterator[None]:
    """Each suggestion compares every name, so a huge file that is full of typos gets them only for the first few."""
    token = _names_left.set(min(_names_left.get(), _COMPARED_NAMES))
    try:
        yield
    finally:
        _names_left.reset(token)


def suggest(name: object, known: Iterable[str]) -> str:
    """The likely fix for a name that is not among the known ones."""
    if _names_left.get() <= 0:
        return ""
    by_lowercase = {candidate.lower(): candidate for candidate in known}
    _names_left.set(_names_left.get() - len(by_lowercase))
    if close := import_module("difflib").get_close_matches(str(name).lower()[:100], by_lowercase, n=1):
        return f"did you mean {by_lowercase[close[0]]}?"
    return f"expected {listing(by_lowercase.values())}" if 0 < len(by_lowercase) <= 16 else ""
