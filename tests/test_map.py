import io
import itertools
import multiprocessing
import os
import pickle
import runpy
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import probes
import pytest
from dask.distributed import Client
from graph_text import build

import graphop
from graphop.api import graph as graph_module
from graphop.api import mapping as spreading

SEEDED = "y: StatelessRandomNormal([100], FoldIn(seed, part))"
INPUTS = "part: int64\nseed: {type: 'int64[2]', default: [1, 2]}"


def parts(count):
    return ({"part": part} for part in range(count))


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client").get_executor()
    else:
        spawn = multiprocessing.get_context("spawn")
        with ThreadPoolExecutor(2) if request.param == "threads" else ProcessPoolExecutor(2, spawn) as pool:
            yield pool


@pytest.fixture
def probe():
    return build("x: int32", "y: Probe(x)", library=probes.library)


def test_results_are_those_of_a_serial_run(executor):
    graph = build(INPUTS, f"{SEEDED}\nfirst: y[0]")
    for each in (executor, None):
        np.testing.assert_equal(list(graph.map(parts(20), each, in_flight=3)), list(map(graph.run, parts(20))))
        firsts = [graph.run(feeds, "first") for feeds in parts(3)]
        np.testing.assert_equal(list(graph.map(parts(3), each, outputs="first")), firsts)
        assert list(graph.map([], each)) == []


def test_each_run_has_one_thread_unless_it_is_given_more(executor, probe):
    graphop.set_num_threads(5)
    assert {results["y"][2] for results in probe.map([{"x": 0}] * 4, executor)} == {1}
    assert {results["y"][2] for results in probe.map([{"x": 0}] * 4, executor, threads=3)} == {3}
    assert next(probe.map([{"x": 0}]))["y"][2] == graphop.get_num_threads() == 5


def test_a_failure_names_its_feed_after_the_results_before_it(executor, probe):
    for each in (executor, None):
        stream = probe.map([{"x": 0}, {"x": 1}, {"x": [2]}, {"x": 0.5}], each)
        assert [next(stream)["y"][0] for _ in range(2)] == [0, 1]
        with pytest.raises(graphop.InputError, match=r"^feed 2: .*graph test") as caught:
            next(stream)
        assert (caught.value.code, list(stream)) == ("shape_mismatch", [])
        with pytest.raises(ZeroDivisionError, match="while running feed 1"):
            list(probe.map([{"x": 0}, {"x": -1}], each))
        with pytest.raises(graphop.InputError, match=r"^feed 0: .*the feeds are a int"):
            list(probe.map([7], each))


def test_a_stateful_graph_goes_on_with_its_one_stream(executor):
    graph, feeds = build("x: float32[b, c]", "y: Multinomial(x, 8, seed=3)"), {"x": np.zeros((1, 1000), np.float32)}
    serial = [graph.run(feeds) for _ in range(7)]
    graph.reset()
    with pytest.warns(UserWarning, match="is stateful"):
        mapped = list(graph.map([feeds] * 6, executor))
    np.testing.assert_equal([*mapped, graph.run(feeds)], serial)
    assert len({results["y"].tobytes() for results in mapped}) == 6


def test_the_bootstrap_example_gives_the_same_means_anywhere(executor):
    resampled_means = runpy.run_path(Path(__file__).parents[1] / "examples/spread_bootstrap.py")["resampled_means"]
    data = np.random.default_rng(0).standard_normal(400, np.float32)
    means = resampled_means(data, 8, 500, executor)
    np.testing.assert_array_equal(means, resampled_means(data, 8, 500, None))
    assert len({part.tobytes() for part in np.split(means, 8)}) == 8
    assert means.std() == pytest.approx(data.std() / 20, rel=0.05)


def mined(flag):
    return build(INPUTS, SEEDED.replace("part", f"Mine(part, at=15, flag='{flag}')"), library=probes.library)


def test_dask_survives_a_killed_worker(client, tmp_path):
    mapped = list(mined(tmp_path / "killed").map(parts(40), client.get_executor(), in_flight=4))
    assert (tmp_path / "killed").exists()
    np.testing.assert_equal(mapped, list(build(INPUTS, SEEDED).map(parts(40))))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_pool_reports_a_killed_worker(tmp_path):
    with ProcessPoolExecutor(1) as pool, pytest.raises(BrokenProcessPool, match="while running feed 15"):
        list(mined(tmp_path / "killed").map(parts(40), pool, in_flight=1))


def test_workers_are_other_processes(client, probe):
    assert os.getpid() not in {results["y"][1] for results in probe.map([{"x": 0}] * 4, client.get_executor())}


class Workers(Executor):
    """Stands for separate processes: it pickles each task, and runs it with the graphs of the worker that is due."""

    def __init__(self, monkeypatch, order):
        self.monkeypatch, self.order, self.copies, self.sizes = monkeypatch, order, {}, []

    def submit(self, task):
        pickled, future = pickle.dumps(task), Future()
        self.sizes.append(len(pickled))
        with self.monkeypatch.context() as patch:
            patch.setattr(spreading, "_originals", {})
            patch.setattr(spreading, "_copies", self.copies.setdefault(next(self.order), {}))
            future.set_result(pickle.loads(pickled)())
        return future


def test_each_worker_loads_the_graph_once_even_if_it_joins_late(monkeypatch):
    graph, loads, check_graph = build(INPUTS, SEEDED), [], graph_module.check_graph
    monkeypatch.setattr(graph_module, "check_graph", lambda *parts: loads.append(1) or check_graph(*parts))
    workers = Workers(monkeypatch, itertools.chain("ab" * 20, itertools.cycle("abc")))
    np.testing.assert_equal(list(graph.map(parts(100), workers, in_flight=4)), list(graph.map(parts(100))))
    assert len(loads) == 3
    assert sum(size > 1000 for size in workers.sizes) == 8


def test_a_worker_keeps_only_a_few_graphs(monkeypatch, probe):
    workers = Workers(monkeypatch, itertools.repeat("a"))
    for _ in range(10):
        list(probe.map([{"x": 0}], workers))
    assert (len(workers.copies["a"]), len(spreading._originals)) == (4, 0)


def test_an_endless_iterable_is_read_only_so_far_ahead(probe):
    counter, reused = itertools.count(), {}
    with ThreadPoolExecutor(2) as pool:
        stream = probe.map((reused.update(x=x) or reused for x in counter), pool, in_flight=3)
        assert [next(stream)["y"][0] for _ in range(10)] == list(range(10))
        stream.close()
    assert next(counter) == 12


def test_closing_cancels_what_has_not_started(probe):
    futures = [Future() for _ in range(3)]
    futures[0].set_result({})
    idle, waiting = Executor(), iter(futures)
    idle.submit = lambda task: next(waiting)
    stream = probe.map(itertools.repeat({"x": 0}), idle, in_flight=3)
    next(stream)
    stream.close()
    assert [future.cancelled() for future in futures] == [False, True, True]


def test_results_are_not_lost_when_the_iterable_fails(probe):
    found = []
    with ThreadPoolExecutor(2) as pool, pytest.raises(ZeroDivisionError):
        for results in probe.map(({"x": 6 // x} for x in (3, 2, 0, 1)), pool):
            found.append(results["y"][0])
    assert found == [2, 3]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"feeds": {"x": 1}}, "one mapping for each run"),
        ({"feeds": 3}, "one mapping for each run"),
        ({"executor": 4}, "get_executor"),
        ({"in_flight": 0}, "in_flight is 0"),
        ({"threads": 1.5}, "threads is 1.5"),
    ],
)
def test_wrong_settings_are_refused_at_once(probe, settings, words):
    with pytest.raises(graphop.InputError, match=words):
        probe.map(**{"feeds": []} | settings)


@pytest.mark.parametrize("progress", [False, True])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_bar_shows_on_request_and_on_a_terminal_only(probe, monkeypatch, progress, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    assert len(list(probe.map([{"x": 0}] * 3, progress=progress))) == 3
    assert "3/3" in screen.getvalue() if progress and is_terminal else not screen.getvalue()


@pytest.mark.parametrize("kind", ["array", "read-only view", "list"])
def test_a_generator_may_refill_one_array(executor, kind):
    def feeds():
        x = np.zeros(3, np.int64)
        given = {"array": x, "read-only view": np.lib.stride_tricks.as_strided(x, writeable=False), "list": [0]}[kind]
        for number in range(40):
            (given if kind == "list" else x)[0] = number
            yield {"x": given}

    graph = build("x: int64[n]", "y: Sum(x)")
    assert [results["y"] for results in graph.map(feeds(), executor, in_flight=20)] == list(range(40))
