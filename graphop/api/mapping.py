"""Runs a graph on many feeds, through any `concurrent.futures.Executor`."""

import copy
import os
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sized
from concurrent.futures import Executor, Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from graphop._kernels import runtime
from graphop.base import limits
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import InputError, Problem
from graphop.spec.model import Spec


class Runnable(Protocol):
    """What is needed of a Graph."""

    @property
    def spec(self) -> Spec: ...

    def run(self, feeds: Mapping[str, Any], outputs: Iterable[str] | None) -> dict[str, Array]: ...

    def __reduce__(self) -> tuple[Any, ...]: ...


Results = dict[str, Array]
Stream = Generator[Results, None, None]

_IN_FLIGHT_PER_CPU = 4  # Enough that no worker waits while the caller does, for a run that is slower than the rest.
_KEPT_COPIES = 4  # A worker cannot tell when a map is over, so it keeps the graphs of the last few.

# Each by the token of its map. Threads and forked workers find the original, and the others load a copy.
_originals: "WeakValueDictionary[str, Runnable]" = WeakValueDictionary()
_copies: dict[str, Runnable] = {}
_loading = threading.Lock()


def _unlock_in_child() -> None:
    global _loading
    _loading = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)


@dataclass(frozen=True, repr=False)
class Task:
    """One run, as a worker gets it. It gives None if the worker lacks the graph and the task does not bring it."""

    __name__ = "graphop"  # Dask groups tasks by it.
    token: str
    number: int
    feeds: Any
    outputs: tuple[str, ...] | None
    threads: int
    # What `Graph.__reduce__` gives. A Graph itself would be planned again each time it was unpickled.
    pickled_graph: tuple[Callable[..., Runnable], tuple[Any, ...]] | None = None

    def __call__(self) -> Results | None:
        graph = _originals.get(self.token) or self._copy()
        if graph is None:
            return None
        before = runtime.set_own_thread_count(self.threads)
        try:
            return graph.run(self.feeds, self.outputs)
        finally:
            runtime.set_own_thread_count(before)

    def __dask_tokenize__(self) -> tuple[str, int, bool]:
        """Dask would otherwise name the task by hashing the feeds and the graph."""
        return self.token, self.number, self.pickled_graph is None

    def _copy(self) -> Runnable | None:
        with _loading:
            if self.token not in _copies and self.pickled_graph:
                restore, arguments = self.pickled_graph
                _copies[self.token] = restore(*arguments)
                for token in list(_copies)[:-_KEPT_COPIES]:
                    del _copies[token]
            return _copies.get(self.token)


class Dispatcher:
    """Keeps up to `in_flight` tasks at an executor.

    An executor cannot address its workers. So the first `in_flight` tasks bring the graph along, and so do that
    many more whenever a worker turns out to lack it, as a new one does.
    """

    def __init__(self, graph: Runnable, executor: Executor, in_flight: int) -> None:
        self.graph, self.executor, self.in_flight = graph, executor, in_flight
        self.token = uuid.uuid4().hex
        self.pending: deque[tuple[Task, Future[Results | None]]] = deque()
        self.sends_left = in_flight  # How many more tasks are to carry the graph.

    def run(self, many_feeds: Iterator[Any], outputs: tuple[str, ...] | None, threads: int) -> Stream:
        _originals[self.token] = self.graph
        try:
            try:
                for number, feeds in enumerate(many_feeds):
                    self.pending.append(self._submit(Task(self.token, number, _snapshot(feeds), outputs, threads)))
                    if len(self.pending) >= self.in_flight:
                        yield self._next_results()
            except Exception:
                # As in a serial run, the results that come before a failure are not lost to it.
                yield from self._remaining_results()
                raise
            yield from self._remaining_results()
        finally:
            self._cancel()
            del _originals[self.token]

    def _submit(self, task: Task) -> tuple[Task, Future[Results | None]]:
        self.sends_left -= 1
        sent = replace(task, pickled_graph=self.graph.__reduce__()) if self.sends_left >= 0 else task
        return task, self.executor.submit(sent)

    def _next_results(self) -> Results:
        try:
            with _naming_feed(self.pending[0][0].number):
                while (results := self.pending[0][1].result()) is None:
                    self.sends_left = self.in_flight
                    for place, (task, future) in enumerate(list(self.pending)):
                        if future.done() and not future.exception() and future.result() is None:
                            self.pending[place] = self._submit(task)
        except BaseException:
            self._cancel()
            raise
        self.pending.popleft()
        return results

    def _remaining_results(self) -> Stream:
        while self.pending:
            yield self._next_results()

    def _cancel(self) -> None:
        while self.pending:
            self.pending.pop()[1].cancel()


def spread(
    graph: Runnable,
    many_feeds: Iterable[Mapping[str, Any]],
    executor: Executor | None,
    outputs: tuple[str, ...] | None,
    in_flight: int | None,
    threads: int,
    progress: bool,
) -> Stream:
    """Checks the settings at once, and runs nothing until the results are asked for."""
    in_flight = _IN_FLIGHT_PER_CPU * limits.usable_cpus() if in_flight is None else in_flight
    subject = f"graph {graph.spec.name}"
    if problem := _wrong_setting(many_feeds, executor, in_flight, threads):
        raise problem.input_error(subject)
    if executor is not None and graph.spec.stateful:
        # Where a run's draws start depends on all the runs before it, so copies could only repeat or skip draws.
        fix = "to use the executor, give each feed a seed for stateless ops"
        warnings.warn(f"{subject} is stateful, so its runs take turns in this process; {fix}", stacklevel=3)
        executor = None
    if executor is None:
        stream = _run_serially(graph, iter(many_feeds), outputs)
    else:
        stream = Dispatcher(graph, executor, in_flight).run(iter(many_feeds), outputs, threads)
    return _with_progress_bar(stream, graph.spec.name, many_feeds) if progress else stream


def _wrong_setting(many_feeds: Any, executor: Any, in_flight: Any, threads: Any) -> Problem | None:
    if isinstance(many_feeds, Mapping | str) or not isinstance(many_feeds, Iterable):
        return Problem("bad_feeds", f"map is given a {type(many_feeds).__name__}", "pass one mapping for each run")
    if executor is not None and not isinstance(executor, Executor):
        fix = "pass a concurrent.futures.Executor, which a Dask client gives with get_executor()"
        return Problem("bad_setting", f"the executor is a {type(executor).__name__}", fix)
    for name, count, most in (("in_flight", in_flight, 2**31), ("threads", threads, runtime.THREAD_LIMIT)):
        if not hasattr(count, "__index__") or not 1 <= count <= most:
            return Problem("bad_setting", f"{name} is {count!r}, but must be from 1 to {most:,}")
    return None


def _run_serially(graph: Runnable, many_feeds: Iterator[Any], outputs: tuple[str, ...] | None) -> Stream:
    for number, feeds in enumerate(many_feeds):
        with _naming_feed(number):
            results = graph.run(feeds, outputs)
        yield results


def _with_progress_bar(stream: Stream, title: str, many_feeds: Iterable[Any]) -> Stream:
    from tqdm import tqdm

    total = len(many_feeds) if isinstance(many_feeds, Sized) else None
    with closing(stream):
        yield from tqdm(stream, title, total, unit="run", disable=None)  # None shows it on a terminal only.


def _snapshot(feeds: Any) -> Any:
    """The feeds as they are now, since the caller may refill them for the next run before a worker reads them.

    Tensors become NumPy's, so that a worker needs no library but that.
    """
    if not hasattr(feeds, "keys"):
        return feeds
    snapshot = dict(feeds)
    for name, given in snapshot.items():
        with suppress(Problem):  # The run will report it.
            array, _, is_literal = take_in(given)
            snapshot[name] = copy.deepcopy(given) if is_literal else array if _is_frozen(array) else array.copy()
    return snapshot


def _is_frozen(array: Array) -> bool:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return not array.flags.writeable and (array.base is None or isinstance(array, np.memmap))


@contextmanager
def _naming_feed(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"feed {number}: {error}", error.code) from None
    except Exception as error:
        error.add_note(f"while running feed {number}")
        raise
