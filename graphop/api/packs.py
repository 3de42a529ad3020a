"""Finds installed packs: libraries that a distribution names in the entry point group `graphop.packs`."""

import os
import sys
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from typing import Any

from graphop.base.errors import Diagnostic, FileError, SpecError, listing
from graphop.base.forks import import_module

GROUP = "graphop.packs"


@lru_cache(maxsize=1)
def _scan(folders: Hashable) -> list[Any]:
    return list(import_module("importlib.metadata").entry_points(group=GROUP))


def _entry_points(name: str | None = None) -> list[Any]:
    """A scan takes milliseconds, so it is repeated only when something may have been installed."""
    folders = tuple(
        (path, os.stat(path).st_mtime_ns) for path in map(os.path.abspath, sys.path) if os.path.exists(path)
    )
    return [each for each in _scan(folders) if name in (None, each.name)]


def installed_packs() -> list[str]:
    """Their namespaces. Nothing is imported."""
    return sorted({each.name for each in _entry_points()})


class NotInstalled(LookupError):
    pass


@cache
def load_pack(namespace: str, adopt: Callable[[Any, str], Any]) -> Any:
    """What `adopt` makes of the entry point's object. Only that is remembered, as a pack may be installed or mended."""
    entries = _entry_points(namespace)
    if not entries:
        raise NotInstalled
    if len({each.value for each in entries}) > 1:
        owners = listing(sorted(each.dist.name for each in entries), "and")
        message = f"{owners} each have a pack named {namespace}"
        raise SpecError([Diagnostic("bad_pack", message, fix="uninstall all but one")])
    try:
        return adopt(entries[0].load(), namespace)
    except FileError:
        raise
    except Exception as error:
        message = f"the pack {namespace}, which is {entries[0].value}, failed with {type(error).__name__}: {error}"
        raise SpecError([Diagnostic("bad_pack", message, fix="mend it or install it again")]) from error
