"""The benchmarks cover every op, and the harness notices a peer that does other work. Nothing here is timed."""

import numpy as np
import pytest

import graphop
from benchmarks.case import Op, all_cases
from benchmarks.libraries import BINDERS, outputs
from benchmarks.measure import Digest


def small_work(case):
    return case.work(case.drawn_shape(2000, np.random.default_rng(0)))


def test_every_built_in_op_has_a_case():
    calls = [small_work(case).graphop for case in all_cases().values()]
    assert {call.name for call in calls if isinstance(call, Op)} == set(graphop.Library().specs)


@pytest.mark.parametrize("name", all_cases())
def test_case_runs_and_numpy_does_the_same_work(name):
    work = small_work(all_cases()[name])
    ours, *theirs = (
        Digest.of(outputs(BINDERS[library](idiom, work)())[0])
        for library in ["graphop", "numpy"]
        for idiom in work.idioms(library)
    )
    assert ours.size > 0
    assert all(ours.agrees(digest, work.same) for digest in theirs)


def test_digests_tell_different_work_apart():
    first, second = np.random.default_rng(0).standard_normal((2, 5000))
    digest = Digest.of(first)
    assert digest.agrees(Digest.of(first.astype(np.float32)), "values")
    assert not digest.agrees(Digest.of(second), "values")
    assert digest.agrees(Digest.of(second), "moments")
    assert not digest.agrees(Digest.of(2 * second), "moments")
    assert not digest.agrees(Digest.of(first[1:]), "size")
