"""Stand-ins for what a fork would leave locked or switched off, if another thread were in the middle of it."""

import gc
import importlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_importing = threading.RLock()
_pausing_threads: list[int] = []


def import_module(name: str) -> ModuleType:
    """A fork waits for it. The child would otherwise wait for good on the half-imported module's lock."""
    with _importing:
        return importlib.import_module(name)


class cached_property(Generic[T]):
    """As functools', which before Python 3.12 holds a lock while it computes."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self.compute.__name__, self.compute(instance))
        return value


@contextmanager
def collector_paused() -> Iterator[None]:
    """For code that makes millions of lasting objects, which Python's cycle collector would scan over and over."""
    if not gc.isenabled():  # Perhaps by another thread, which will enable it again.
        yield
        return
    _pausing_threads.append(threading.get_ident())
    try:
        gc.disable()
        yield
    finally:
        gc.enable()
        _pausing_threads.remove(threading.get_ident())


def _in_child() -> None:
    _importing.release()
    if _pausing_threads:
        gc.enable()
    _pausing_threads[:] = [thread for thread in _pausing_threads if thread == threading.get_ident()]


os.register_at_fork(before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_in_child)
