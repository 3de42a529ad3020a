"""Asks git what a working tree's YAML files were at an earlier commit."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from graphop.base.errors import GraphopError
from graphop.base.files import real_path
from graphop.text.documents import YAML_SUFFIXES

_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # They would overrule the folder.
_FILE_MODES, _SUBMODULE_MODE = (b":100644", b":100755"), b":160000"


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


def _answer(folder: Path, *arguments: str) -> str:
    return os.fsdecode(_git(folder, *arguments).rstrip(b"\n"))


def root_of(path: Path) -> Path:
    """The repository whose refs are meant. From outside a submodule, that is the one that holds it."""
    folder = next(each for each in (real_path(path), *real_path(path).parents) if each.is_dir())
    root = Path(_answer(folder, "rev-parse", "--show-toplevel"))
    while not Path.cwd().is_relative_to(root):
        if not (outer := _answer(root, "rev-parse", "--show-superproject-working-tree")):
            break
        root = Path(outer)
    return root


def changed_files(root: Path, ref: str) -> dict[Path, bytes | None]:
    """The YAML files that differ from the ref's, in submodules too, each with its old content if it had one."""
    try:
        commit = _answer(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GraphopError:
        if ref == "HEAD":
            return {}  # The first commit is yet to be made.
        fix = "check its spelling, or fetch it (in GitHub Actions, raise the checkout's `fetch-depth`)"
        raise GraphopError(f"the repository at {root} has no commit {ref}; {fix}", "bad_ref") from None
    untracked = map(os.fsdecode, _git(root, "ls-files", "--others", "--exclude-standard", "-z").split(b"\0"))
    files: dict[Path, bytes | None] = {root / name: None for name in untracked if _is_yaml(name)}
    blobs: dict[Path, bytes] = {}
    # Unlike `git diff` and `ls-tree --long`, this reads no blob, each of which a partial clone would have to fetch.
    fields = _git(root, "diff-index", "--raw", "--ignore-submodules=none", "-z", commit, "--").split(b"\0")
    for facts, name in zip(fields[::2], map(os.fsdecode, fields[1::2]), strict=False):
        mode, _, old, *_ = facts.split()
        if mode == _SUBMODULE_MODE and (root / name / ".git").exists():
            files |= changed_files(root / name, old.decode())
        elif _is_yaml(name):
            files[root / name] = None
            blobs |= {root / name: old} if mode in _FILE_MODES else {}
    return files | dict(zip(blobs, _contents(root, list(blobs.values())), strict=True))


def was_tracked(root: Path, ref: str, path: Path) -> bool:
    try:
        return bool(_git(root, "ls-tree", "--end-of-options", ref, str(real_path(path))))
    except GraphopError:
        return False  # It is outside the repository, or there is no commit yet.


def _is_yaml(name: str) -> bool:
    return name.lower().endswith(YAML_SUFFIXES)


def _contents(root: Path, blobs: list[bytes]) -> Iterator[bytes]:
    output = _git(root, "cat-file", "--batch=%(objectsize)", feed=b"".join(blob + b"\n" for blob in blobs))
    start = 0
    for blob in blobs:
        size = output[start : output.index(b"\n", start)]
        if not size.isdigit():
            raise GraphopError(f"the repository at {root} lacks the blob {blob.decode()}; fetch it", "bad_ref")
        start += len(size) + 1
        yield output[start : start + int(size)]
        start += int(size) + 1
