"""The state of stateful ops."""

import os
import threading
from collections.abc import Mapping
from typing import Any
from weakref import WeakSet

import numpy as np

from graphop.base.dtypes import Array
from graphop.base.forks import import_module
from graphop.spec.seeds import stream_seeds

_WORD = 2**64 - 1


class Streams:
    """The Philox key and counter of each stateful call in an op or graph, by the call's id.

    Runs take turns at the lock, and one that fails restores the streams to where it found them.
    """

    def __init__(self) -> None:
        self.states: dict[str, tuple[tuple[int, int], Array]] = {}  # Each node's seeds and state.
        self.__setstate__(self.states)

    def state(self, node: str, attrs: Mapping[str, Any]) -> Array:
        """The array that the node's kernel reads and advances in place."""
        if node not in self.states:
            seeds = stream_seeds(attrs)
            self.states[node] = seeds, _start(seeds)
        return self.states[node][1]

    def next_seed(self, node: str, attrs: Mapping[str, Any]) -> Array:
        """A seed for a Python kernel's next call. Distinct streams, and distinct calls, get distinct seeds."""
        state = self.state(node, attrs)
        digest = import_module("hashlib").blake2b(state.astype("<u8").tobytes(), digest_size=16).digest()
        state[1] += np.uint64(1)
        return np.array(np.frombuffer(digest, "<u8") >> 1, np.int64)  # NumPy refuses a negative seed.

    def reset(self, only_unseeded: bool = False) -> None:
        with self.lock:
            for seeds, state in self.states.values():
                if seeds == (0, 0) or not only_unseeded:
                    state[:] = _start(seeds)

    def save(self) -> dict[str, Array]:
        return {node: state.copy() for node, (_, state) in self.states.items()}

    def restore(self, saved: dict[str, Array]) -> None:
        for node, (seeds, state) in self.states.items():
            state[:] = saved[node] if node in saved else _start(seeds)

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            return {node: (seeds, state.copy()) for node, (seeds, state) in self.states.items()}

    def __setstate__(self, states: dict[str, Any]) -> None:
        self.states = {node: (seeds, np.array(state)) for node, (seeds, state) in states.items()}
        self._start_afresh()
        _instances.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Streams, (), self.__getstate__()

    def _start_afresh(self) -> None:
        self.lock = threading.RLock()
        # Unseeded streams must not repeat each other, in a copy or in a child process.
        self.reset(only_unseeded=True)


def _start(seeds: tuple[int, int]) -> Array:
    key, high = seeds if seeds != (0, 0) else (int.from_bytes(os.urandom(8)), int.from_bytes(os.urandom(8)))
    return np.array([key & _WORD, 0, high & _WORD], np.uint64)


def _after_fork() -> None:
    for streams in _instances:
        streams._start_afresh()


_instances: WeakSet[Streams] = WeakSet()
os.register_at_fork(after_in_child=_after_fork)
