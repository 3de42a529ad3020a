"""Works out what must change in a folder of specs for it to agree with the headers, and makes those changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from graphop.base.errors import Diagnostic, Location, Problem
from graphop.base.files import real_path, write_atomically
from graphop.text.documents import YAML_SUFFIXES, read_documents, read_file
from graphop.tools.regop.binding import bound
from graphop.tools.regop.merging import merged
from graphop.tools.regop.reader import Imported
from graphop.tools.regop.stamps import Stamp, checksum, split_stamp
from graphop.tools.regop.yaml_text import to_yaml

_LONGEST_STEM = 100


class SpecFile(NamedTuple):
    path: Path
    stamp: Stamp
    text: str  # Without the stamp.

    @property
    def is_edited(self) -> bool:
        return checksum(self.text) != self.stamp.checksum

    @property
    def header(self) -> Path | None:
        return self.stamp.header_path(self.path.parent)


class Change(NamedTuple):
    op: str
    path: Path
    text: str | None  # None removes the file.
    staleness: Diagnostic | None  # Why the folder is out of date without it, unless it only mends a stamp.


def changes(
    ops: Mapping[str, Imported], headers: Sequence[Path], folder: Path, findings: list[Diagnostic], force: bool = False
) -> list[Change]:
    """`ops` and `findings` are what came of reading `headers`. An op that has once been bound is bound again."""
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    imported = dict(_imported_specs(files))
    found = list(_removals(imported, ops, headers, findings, force))
    taken = {file.name.lower(): file.name for file in files}
    for name, op in sorted(ops.items()):
        old = imported.get(name)
        path = old.path if old else folder / _file_name(name, taken)
        try:
            found += _update(bound(op) if old and old.stamp.has(("body",)) else op, path, old, findings, force)
        except Problem as problem:
            message = f"{name} is not written to this file: {problem.message}"
            fix = problem.fix or "mend or delete the file, or pass --force to overwrite every spec that was edited"
            findings.append(Diagnostic("edited_spec", message, Location(str(path)), fix))
    return found


def apply(changes: Iterable[Change]) -> None:
    for change in changes:
        if change.text is None:
            change.path.unlink()
        else:
            change.path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(change.path) as file:
                file.write(change.text.encode())


def _imported_specs(files: list[Path]) -> Iterator[tuple[str, SpecFile]]:
    for path in files:
        if path.suffix.lower() in YAML_SUFFIXES and path.is_file() and not path.is_symlink():
            try:
                stamp, text = split_stamp(read_file(path))
            except Problem:
                continue
            line = re.search(r"^op *:.*", text, re.MULTILINE)
            for document in read_documents(line[0], "", []) if stamp and line else ():
                assert stamp
                if isinstance(document.value, dict):
                    yield str(document.get("op")), SpecFile(path, stamp, text)


def _update(op: Imported, path: Path, old: SpecFile | None, findings: list[Diagnostic], force: bool) -> list[Change]:
    name, text = op.spec.name, to_yaml(op.document)
    stamp = Stamp.of(op.document, text, op.spec.location.file, path.parent)
    if old is None and not force and (path.is_symlink() or path.exists()):
        raise Problem("edited_spec", "import did not write it")
    if old and old.is_edited and not force:
        if not old.stamp.digests and old.stamp.checksum != stamp.checksum:
            raise Problem("edited_spec", "both it and its header have changed since graphop 0.1 imported it")
        text = merged(old.text, old.stamp if old.stamp.digests else stamp, op, str(path), findings)
    if old and (old.stamp, old.text) == (stamp, text):
        return []
    if old and (old.stamp.checksum, old.text) == (stamp.checksum, text):
        has_moved = old.header and old.header.exists() and old.stamp.header != stamp.header
        staleness = stale(f"{name} has moved here from {old.header}", op.spec.location) if has_moved else None
    else:
        staleness = stale(
            f"{name} has changed since {path} was imported" if old else f"{name} has no spec yet", op.spec.location
        )
    return [Change(name, path, f"{stamp}{text}", staleness)]


def stale(message: str, place: Location) -> Diagnostic:
    return Diagnostic("stale_spec", message, place, "run `graphop import`, and commit what it changes")


def _removals(
    imported: dict[str, SpecFile],
    ops: Mapping[str, Imported],
    headers: Sequence[Path],
    findings: list[Diagnostic],
    force: bool,
) -> Iterator[Change]:
    """A spec goes only if this import has read its header, or would have. The folder may be filled by several."""
    given = [real_path(path) for path in headers]
    faulty = {real_path(each.location.file) for each in findings if each.location and each.severity == "error"}
    successors = {
        real_path(old.header): real_path(ops[name].spec.location.file)
        for name, old in imported.items()
        if name in ops and old.header and old.header.name == Path(ops[name].spec.location.file).name
    }
    for name, old in imported.items():
        if name in ops:
            continue
        place = Location(str(old.path))
        if old.header is None:
            message = f"{name} is not in these headers, and its spec does not say which it came from"
            findings.append(Diagnostic("stale_spec", message, place, "delete it if the op has gone", "warning"))
            continue
        header = successors.get(real_path(old.header), real_path(old.header))
        was_beside = not header.exists() and any(header.parent == path.parent for path in given)
        if not (was_beside or any(map(header.is_relative_to, given))) or any(map(header.is_relative_to, faulty)):
            continue
        if old.is_edited and not force:
            message = f"{name} is no longer in {old.header}, but its spec was edited, so it is not removed"
            fix = "delete it, or delete its `Imported from` comment to keep it as your own"
            findings.append(Diagnostic("edited_spec", message, place, fix))
        else:
            yield Change(name, old.path, None, stale(f"{name} is no longer in {old.header}", place))


def _file_name(op: str, taken: dict[str, str]) -> str:
    """`Op.yaml`, with a suffix if the name is long, is not ASCII, or differs from another file's only in case."""
    stem = re.sub(r"[^A-Za-z0-9]", "_", op[:_LONGEST_STEM])
    plain, suffixed = f"{stem}.yaml", f"{stem}-{checksum(op)}.yaml"
    is_free = stem == op and suffixed.lower() not in taken and taken.setdefault(plain.lower(), plain) == plain
    return plain if is_free else suffixed
