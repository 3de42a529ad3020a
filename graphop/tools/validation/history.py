"""Compares the specs and graphs in a working tree with those at a git ref."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from graphop.base import limits
from graphop.base.errors import Diagnostic, GraphopError, Location
from graphop.base.files import real_path
from graphop.text.documents import YAML_SUFFIXES
from graphop.tools.validation.compatibility import breaking_changes
from graphop.tools.validation.declarations import Declaration, declarations_in

_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # They would overrule the folder.


def _git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], input=feed, capture_output=True, env=environment)
    except OSError as error:
        raise GraphopError(f"--against needs git: {error.strerror}", "bad_ref") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GraphopError(f"--against cannot use the git repository at {folder}: {reason}", "bad_ref")
    return done.stdout


class _Past:
    """The YAML files of one repository that have changed since the ref, as no others can have broken anything."""

    def __init__(self, root: Path, ref: str) -> None:
        try:
            commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
        except GraphopError:
            fix = "check its spelling, or fetch it (in GitHub Actions, check out with `fetch-depth: 0`)"
            raise GraphopError(f"the repository at {root} has no commit {ref}; {fix}", "bad_ref") from None
        names = _git(root, "diff", "--name-only", "--no-renames", "-z", commit, "--").split(b"\0")
        names += _git(root, "ls-files", "--others", "--exclude-standard", "-z").split(b"\0")
        self.changed = {root / name for name in map(os.fsdecode, names) if name.lower().endswith(YAML_SUFFIXES)}
        self.old: list[Declaration] = []
        for file, source in _sources(root, commit, self.changed):
            self.old += declarations_in(source, str(file), [])


def _sources(root: Path, commit: str, files: set[Path]) -> Iterator[tuple[Path, bytes]]:
    blobs = []
    for entry in filter(None, _git(root, "ls-tree", "-r", "--long", "-z", commit).split(b"\0")):
        facts, _, name = entry.partition(b"\t")
        mode, _, blob, size = facts.split()
        if (file := root / os.fsdecode(name)) in files and mode.startswith(b"100") and int(size) <= limits.FILE_BYTES:
            blobs.append((file, blob, int(size)))
    contents = _git(root, "cat-file", "--batch=", feed=b"".join(blob + b"\n" for _, blob, _ in blobs))
    start = 1  # A newline stands before each file and after it.
    for file, _, length in blobs:
        yield file, contents[start : start + length]
        start += length + 2


def changes_since(ref: str, paths: Sequence[Path], checked: Sequence[Declaration]) -> Iterator[Diagnostic]:
    """The breaking changes to what is, or was, in these paths."""
    folders = {real_path(path) if path.is_dir() else real_path(path).parent for path in paths if path.exists()}
    roots = {Path(os.fsdecode(_git(each, "rev-parse", "--show-toplevel").rstrip(b"\n"))) for each in folders}
    for root in sorted(roots):
        yield from _changes_in(_Past(root, ref), ref, paths, checked)


def _changes_in(past: _Past, ref: str, paths: Sequence[Path], checked: Sequence[Declaration]) -> Iterator[Diagnostic]:
    here = _by_name(checked)
    checked_files = {each.file for each in checked}
    unchecked = (file for file in sorted(past.changed - checked_files) if file.is_file())
    elsewhere = _by_name(each for file in unchecked for each in declarations_in(file, str(file), []))
    graphs = {each.file: each for each in checked if each.kind == "graph"}
    unreadable = {each.file for each in checked if not each.name}
    for old in past.old:
        was_here = _spelling(old.file, paths)
        candidates = [new for new in here.get(old.key, []) if was_here or new.file in past.changed]
        if old.kind == "graph" and old.file in graphs:  # Callers know a graph by its file, whatever its name.
            candidates = [graphs[old.file]]
        has_stayed = any(new.file == old.file for new in elsewhere.get(old.key, []))
        if old.spec is None or has_stayed:
            continue  # What was never valid had no callers.
        if candidates:
            new = min(candidates, key=lambda new: (new.file != old.file, new.file not in past.changed))
            yield from breaking_changes(old, new)
        elif was_here and old.key not in elsewhere and old.file not in unreadable:
            kind = "op" if old.kind == "spec" else "graph"
            message = f"the {kind} {old.name} was here at {ref}, and has been removed"
            yield Diagnostic(f"removed_{kind}", message, Location(str(was_here)), "restore it, as callers may use it")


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
