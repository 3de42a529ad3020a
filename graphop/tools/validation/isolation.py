"""Runs jobs in a child process, so that one that hangs or crashes, in compiled code too, is only a finding."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

T = TypeVar("T")


class Died(Exception):
    """The job after the last result ended its process."""

    def __init__(self, exit_code: int) -> None:
        super().__init__(signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}")
        self.is_timeout = exit_code == -signal.SIGALRM


def run_isolated(jobs: Sequence[Callable[[], T]], seconds: float) -> Iterator[T]:
    """Each job's result, in order, until one dies or takes longer than `seconds`."""
    context = multiprocessing.get_context("fork")  # Kernels and closures need not pickle.
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(jobs, seconds, receiver, sender))
    with receiver:
        with sender:
            child.start()
        try:
            with suppress(EOFError):
                for _ in jobs:
                    yield receiver.recv()
                return
            child.join()
            raise Died(child.exitcode or 0)
        finally:
            child.kill()
            child.join()


def _work(jobs: Sequence[Callable[[], T]], seconds: float, receiver: Connection, sender: Connection) -> None:
    receiver.close()
    # The system ends this process at the deadline, whatever it is running and even if its parent is gone.
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(2, 1)  # A kernel's prints must not end up in a report.
    sys.stdout = sys.stderr
    for job in jobs:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        sender.send(job())
