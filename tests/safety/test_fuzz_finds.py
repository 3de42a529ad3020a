"""Inputs that once got past the readers with something other than a diagnostic."""

import pytest
from fuzz.targets import TARGETS
from graph_text import load_error

HUGE = "0x" + "f" * 5000


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        (HUGE, "value_out_of_range"),
        (f"Cast(n, DstT={HUGE})", "value_out_of_range"),
        (f"float32({'[' * 70}1{']' * 70})", "limit_exceeded"),
        (f"Neg({'[' * 65}n{']' * 65})", "limit_exceeded"),
    ],
    ids=lambda text: text[:20],
)
def test_an_expression_is_refused(expression, code):
    assert code in [finding.code for finding in load_error("n: int32", f"y: {expression}").diagnostics]


@pytest.mark.parametrize("name", TARGETS)
def test_the_fuzz_targets_hold_for_their_seeds(name, small_allocations):
    target, make_seeds = TARGETS[name]
    seeds = make_seeds()
    assert len(seeds) > 10
    for seed in seeds:
        target(seed)
