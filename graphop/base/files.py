"""Writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from graphop.base.errors import GraphopError


def real_path(path: str | Path) -> Path:
    """As `Path.resolve`, which before Python 3.13 raises RuntimeError on a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Gives a file to write, which takes the place of `path` only if the block ends without an error."""
    try:
        # Renaming over a device or a pipe would destroy it.
        with path.open("wb") if path.exists() and not path.is_file() else _replacing(real_path(path)) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GraphopError(f"cannot write {path}: {error.strerror or error}", "unwritable_file") from None


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".graphop-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            if target.exists():
                shutil.copymode(target, draft)
                file.flush()
                os.fsync(file.fileno())  # Or a power cut could lose both versions.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
