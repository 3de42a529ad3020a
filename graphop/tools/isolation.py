"""Runs users' code in a child process, so that a hang or a crash, in compiled code too, is only a finding.

The child is a fresh interpreter. A forked one would lack the threads that JAX, TensorFlow and PyTorch wait for.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"


class Died(Exception):
    """The child ended before its work did."""

    def __init__(self, exit_code: int) -> None:
        super().__init__(signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}")
        self.is_timeout = exit_code == -signal.SIGALRM


def in_child(work: Callable[[], Iterable[T]]) -> Iterator[T]:
    """What `work` yields, as it comes. Both must pickle. What it prints goes to standard error, not into a report."""
    task = pickle.dumps(work)
    reading, writing = os.pipe()
    with open(reading, "rb") as results:
        with open(writing, "wb"):
            command = [sys.executable, "-u", "-c", _START, str(writing), *sys.path]
            child = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=2, pass_fds=[writing])
        with child:
            try:
                assert child.stdin
                with suppress(BrokenPipeError), open(child.stdin.fileno(), "wb", closefd=False) as stdin:
                    stdin.write(task)
                child.stdin.close()
                while message := pickle.load(results):
                    yield message[0]
            except (EOFError, pickle.UnpicklingError):
                raise Died(child.wait()) from None
            finally:
                child.kill()


def serve(pipe: int) -> None:
    """The child's side. It sends each result in a list of one, and an empty list at the end."""
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    os.set_inheritable(pipe, False)
    with open(pipe, "wb") as results:
        for result in pickle.load(sys.stdin.buffer)():
            pickle.dump([result], results)
            results.flush()
        pickle.dump([], results)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """For a child: the system ends it at the deadline, whatever it is running and even if its parent is gone."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
