"""Compares the specs and graphs in a working tree with those at a git ref."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from graphop.base.errors import Diagnostic, Location
from graphop.base.files import real_path
from graphop.text.documents import read_documents
from graphop.tools.regop.spec_files import stale
from graphop.tools.validation.compatibility import breaking_changes
from graphop.tools.validation.declarations import Declaration, declarations_in
from graphop.tools.validation.headers import Headers
from graphop.tools.validation.repository import changed_files, root_of, was_tracked

_REMOVALS = "removed.yaml"


def changes_since(
    ref: str, paths: Sequence[Path], checked: Sequence[Declaration], headers: Headers
) -> Iterator[Diagnostic]:
    """The breaking changes to what is, or was, in these paths."""
    for root in sorted(set(map(root_of, paths))):
        changed = changed_files(root, ref)  # No other file can have broken anything.
        for old, new, was_here in _successors(changed, paths, checked):
            if new:
                yield from (headers.at_source(each, new) for each in breaking_changes(old, new))
            elif was_here:
                yield from _removal(old, was_here, root, ref, headers)
        absent = {each.header for each in checked if each.header and not each.header.exists()}
        removed = {header for header in absent if was_tracked(root, ref, header)}
        for each in checked:
            if each.spec and each.header in removed:
                yield stale(f"{each.name} came from {each.header}, which has been removed", each.spec.location)


def _successors(
    changed: dict[Path, bytes | None], paths: Sequence[Path], checked: Sequence[Declaration]
) -> Iterator[tuple[Declaration, Declaration | None, Path | None]]:
    """Each old declaration, with the new one or None if it has gone, and its old path if that is being checked."""
    here = _by_name(checked)
    unchecked = (file for file in sorted(changed.keys() - {each.file for each in checked}) if file.is_file())
    elsewhere = _by_name(each for file in unchecked for each in declarations_in(file, str(file), []))
    graphs = {each.file: each for each in checked if each.kind == "graph"}
    unreadable = {each.file for each in checked if not each.name}
    for old in (each for file, source in changed.items() if source for each in declarations_in(source, str(file), [])):
        was_here = _spelling(old.file, paths)
        candidates = [new for new in here.get(old.key, []) if was_here or new.file in changed]
        if old.kind == "graph" and old.file in graphs:  # Callers know a graph by its file, whatever its name.
            candidates = [graphs[old.file]]
        has_stayed = any(new.file == old.file for new in elsewhere.get(old.key, []))
        if old.spec is None or has_stayed:
            continue  # What was never valid had no callers.
        if candidates:
            yield old, min(candidates, key=lambda new: (new.file != old.file, new.file not in changed)), was_here
        elif old.key not in elsewhere and old.file not in unreadable:
            yield old, None, was_here


def _removal(old: Declaration, path: Path, root: Path, ref: str, headers: Headers) -> Iterator[Diagnostic]:
    faults: list[Diagnostic] = []
    lists = (folder / _REMOVALS for folder in old.file.parents if folder.is_relative_to(root))
    for document in (each for file in lists if file.is_file() for each in read_documents(file, str(file), faults)):
        names = document.plain()
        if not isinstance(names, list | dict):
            faults.append(Diagnostic("wrong_type", "this must list names", document.location, f"write `- {old.name}`"))
        elif old.name in names:
            return
    yield from faults
    kind = "op" if old.kind == "spec" else "graph"
    left_header = old.header and old.header.is_file() and headers.source_of(old) is None
    message = f"the {kind} {old.name} was here at {ref}, and has been removed"
    fix = f"restore it, as callers may use it, or accept this with a line `- {old.name}` in {path.with_name(_REMOVALS)}"
    yield Diagnostic(f"removed_{kind}", message, Location(str(old.header if left_header else path)), fix)


def _by_name(declarations: Iterable[Declaration]) -> dict[tuple[str, str], list[Declaration]]:
    named: dict[tuple[str, str], list[Declaration]] = {}
    for each in declarations:
        named.setdefault(each.key, []).append(each)
    return named


def _spelling(file: Path, paths: Sequence[Path]) -> Path | None:
    """The file's path as the user would write it, if checking these paths would find it."""
    for path in paths:
        if file.is_relative_to(real_path(path)):
            below = file.relative_to(real_path(path))
            if not any(part.startswith(".") for part in below.parts):
                return path / below
    return None
