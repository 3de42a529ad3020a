"""Threads, forks, signals and long lives."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import repeat
from pathlib import Path

import numpy as np
import pytest
from graph_text import build, run_error

import graphop
from graphop import ops

LOGITS = np.linspace(-2, 2, 64 * 1000, dtype=np.float32).reshape(64, 1000)
PATIENCE = 120  # Seconds. Only a hang takes this long.
DRAW = "Multinomial([[0., 0., 0., 0.]], 20, seed=5)"


@pytest.fixture(scope="module")
def histogram():
    """Large enough to release the GIL, use the pool and fuse."""
    nodes = "y: Bincount(StatelessMultinomial(logits / 0.7, 1000, seed), classes)"
    return build("logits: float32[_, classes]\nseed: int64[2]", nodes)


def counts(graph, seed):
    return graph(LOGITS, [seed, 1])["y"].tolist()


@contextmanager
def repeating(job):
    is_over = threading.Event()

    def keep_going():
        while not is_over.is_set():
            job()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(keep_going)
        try:
            yield
        finally:
            is_over.set()
        future.result()


def in_child(job):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(job()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(PATIENCE), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def in_thread(job):
    results = []
    thread = threading.Thread(target=lambda: results.append(job()), daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert results, "the thread hangs or fails"
    return results[0]


def test_one_graph_serves_eight_threads(histogram):
    graphop.set_num_threads(3)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda seed: counts(histogram, seed), range(64)))
    assert found == [counts(histogram, seed) for seed in range(64)]


def test_threads_plan_and_fail_side_by_side():
    graph = build("x: (int32 | int64)[...]", "y: Sum(Bincount(x, 3) * int64([1, 10, 100]))")

    def total(number):
        try:
            return graph(np.full([1] * (number % 16), number % 5 - 1))["y"].item()
        except graphop.InputError as error:
            return error.code

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, range(80))) == [total(0), 1, 10, 100, 0] * 16
    assert gc.isenabled()


@pytest.mark.parametrize("is_graph", [False, True])
def test_a_shared_stateful_op_hands_out_each_draw_once(is_graph):
    sampler = (
        build("x: float32[...]\nn: int32", "y: Multinomial(x, n, seed=5)") if is_graph else ops.Multinomial(seed=5)
    )

    def draw(_):
        results = sampler(LOGITS, 4)
        return (results["y"] if is_graph else results).tobytes()

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(draw, range(64)))
    sampler.reset()
    assert sorted(found) == sorted({draw(number) for number in range(64)})


def test_the_thread_count_may_change_during_a_run(histogram):
    expected, rng = counts(histogram, 0), np.random.default_rng(0)
    with repeating(lambda: (graphop.set_num_threads(rng.integers(1, 9)), os.sched_yield())):
        assert all(counts(histogram, 0) == expected for _ in range(30))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_is_safe_while_another_thread_is_inside_a_kernel(histogram):
    graphop.set_num_threads(3)
    expected, sampler = counts(histogram, 0), ops.Multinomial(seed=5)

    def work():
        return counts(histogram, 0), sampler(LOGITS, 1000).shape

    with repeating(work):
        for _ in range(8):
            assert in_child(work) == (expected, (64, 1000))


def test_a_failed_call_leaves_a_stateful_op_where_it_was(small_allocations):
    sampler, fresh = ops.Multinomial(seed=5), ops.Multinomial(seed=5)
    for _ in range(2):
        for inputs in ([[[0.0, 1.0], [np.nan, 0.0]], 9], [LOGITS, -1], [LOGITS, 2**30], ["x", 1]):
            with pytest.raises(graphop.InputError):
                sampler(*inputs)
        assert sampler(LOGITS, 3).tolist() == fresh(LOGITS, 3).tolist()


@pytest.mark.parametrize("optimize", [True, False])
def test_a_later_node_that_fails_undoes_the_draws(optimize):
    graph, fresh = (build("shift: int64", f"y: Bincount({DRAW} + shift, 4)", optimize=optimize) for _ in range(2))
    for _ in range(2):
        run_error(graph, shift=-9)
        assert graph(0)["y"].tolist() == fresh(0)["y"].tolist()


@contextmanager
def interrupted_after(cpu_seconds):
    """Does what Ctrl-C does, by the process's own clock, which other work on the machine does not move."""
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@pytest.mark.parametrize("step", ["total", "total + 1", f"total + Sum({DRAW})", "Sum(Fill([200000], total))"])
def test_ctrl_c_stops_a_loop_and_leaves_the_graph_usable(step):
    loop = f"y:\n  repeat: n\n  carry: {{total: int64(0)}}\n  next:\n    total: {step}"
    graph, fresh = (build("n: int64", loop) for _ in range(2))
    started = time.process_time()
    with interrupted_after(0.02):
        graph(2**62)
    assert time.process_time() - started < 1
    assert in_thread(lambda: graph(3)) == fresh(3)


@pytest.mark.parametrize(
    "node",
    [
        "Mean(x[StatelessRandomUniformInt([n, 10**6], 1, 0, 9)], 1)",
        "Sum(StatelessRandomNormal([n, 10**6], 1))",
        "Sum(Exp(StatelessRandomNormal([n * 1000, 1000], 1)), 1)",
        "{repeat: n * 10**4, carry: {c: 'Fill([10**5], 1.)'}, next: {c: Tanh(c)}}",
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_reaches_into_a_long_step(node, threads):
    graphop.set_num_threads(threads)
    graph, x = build("n: int32\nx: float32[9]", f"y: {node}"), np.ones(9, np.float32)
    expected = graph(0, x)["y"]
    started = time.process_time()
    with interrupted_after(0.02):
        graph(60_000, x)
    assert time.process_time() - started < 2
    assert np.array_equal(graph(0, x)["y"], expected)


def test_ctrl_c_inside_a_kernel_neither_advances_nor_locks_a_stateful_op():
    sampler, fresh = ops.Multinomial(seed=5), ops.Multinomial(seed=5)
    draws = [sampler(LOGITS, 20_000)]
    with interrupted_after(0.02):
        draws.extend(map(sampler, repeat(LOGITS), repeat(20_000)))  # No Python runs between a call and its record.
    for drawn in draws:
        assert (fresh(LOGITS, 20_000) == drawn).all()
    assert in_thread(lambda: sampler(LOGITS, 3)).tolist() == fresh(LOGITS, 3).tolist()


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def leaky_candidates():
    x, graph = np.arange(8, dtype=np.float32), build("x: float32[n]", "y: Sum(x * 2) + float32(n)")
    loop = build("n: int32", "y: {repeat: n, index: t, collect: [t]}")
    top_k, gather, sampler, wide = ops.TopKV2(), ops.GatherV2(), ops.Multinomial(seed=1), np.zeros(40_000, np.float32)

    def fail():
        with suppress(graphop.InputError):
            gather(x, [9])

    return {
        "graph": (lambda: graph(x), 1_000_000),
        "op": (lambda: top_k(x, 3), 200_000),
        "converted": (lambda: top_k(x[::2], np.int64(3)), 10_000),
        "stateful": (lambda: sampler(LOGITS[:1, :8], 1), 10_000),
        "loop": (lambda: loop(300), 2_000),
        "large": (lambda: ops.Neg()(wide), 2_000),
        "failing": (fail, 2_000),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["graph", "op", "converted", "stateful", "loop", "large", "failing"])
def test_many_runs_leak_nothing(name):
    job, runs = leaky_candidates()[name]
    for _ in range(100):
        job()

    def growth():
        gc.collect()
        before, objects = resident_bytes(), sys.getallocatedblocks()
        for _ in range(runs):
            job()
        gc.collect()
        assert sys.getallocatedblocks() - objects < 500
        return resident_bytes() - before

    # A leak grows in every turn, whereas the system may add to a large process's resident pages at any one time.
    assert any(growth() < 2**20 for _ in range(3))


def test_an_idle_pool_uses_no_cpu(histogram):
    graphop.set_num_threads(8)

    def idle_cpu_seconds():
        counts(histogram, 0)
        started = time.process_time()
        time.sleep(0.3)
        return time.process_time() - started

    assert in_child(idle_cpu_seconds) < 0.02  # A child, since it has no other library's threads.
