"""The state of the interpreter in which graphs are read, checked and planned."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphop._kernels import runtime
from graphop.base.forks import collector_paused


@contextmanager
def compiling() -> Iterator[None]:
    """Literals and folded constants get the bits that a run would give them, whatever the thread's float mode."""
    with collector_paused(), runtime.IeeeFloats():
        yield
