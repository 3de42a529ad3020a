"""Every op that TensorFlow also has, on the oracles' random calls. reference.py maps a call onto TensorFlow."""

import collections
import zlib

import numpy as np
import pytest
import tensorflow as tf
from oracles import ORACLES
from parity import reference

import graphop

# (calls, least and greatest power of two): most calls cross the vector and tile thresholds, some those of threading.
SIZES = [(180, 0, 12), (16, 12, 18), (4, 18, 21)]
THREADS = [1, 2, 5]
# Generators also draw calls that TensorFlow cannot take. Those are drawn again, up to this many times.
ATTEMPTS = 60


@pytest.fixture(autouse=True)
def _restore_threads():
    threads = graphop.get_num_threads()
    with np.errstate(all="ignore"):
        yield
    graphop.set_num_threads(threads)


def answered_call(op, rng, size):
    """A random call and TensorFlow's answers to it: several in a row for a stateful op."""
    reasons = collections.Counter()
    for _ in range(ATTEMPTS):
        inputs, attrs = ORACLES[op].call(rng, size)
        inputs = [reference.within_common_ground(op, value) for value in inputs]
        repeats = reference.STATEFUL_CALLS if reference.SPECS[op].stateful else 1
        if repeats > 1:
            tf.random.set_seed(None)  # Rewinds the streams of eager ops.
        try:
            return inputs, attrs, [reference.answer(op, inputs, attrs) for _ in range(repeats)]
        except reference.NoAnswer as reason:
            reasons[str(reason)] += 1
    pytest.fail(f"TensorFlow took none of {ATTEMPTS} calls of size {size}: {dict(reasons)}")


def describe(value):
    if isinstance(value, list):
        return [describe(item) for item in value]
    return value if value is None or value.size <= 8 else f"{value.dtype}{list(value.shape)}"


@pytest.mark.parametrize(
    "op", [op for op, oracle in sorted(ORACLES.items()) if oracle.tensorflow and reference.exists(op)]
)
def test_matches_tensorflow(op):
    rng = np.random.default_rng(zlib.crc32(op.encode()))
    for size in [int(2**power) - 1 for calls, low, high in SIZES for power in np.linspace(low, high, calls)]:
        inputs, attrs, answers = answered_call(op, rng, size)
        for threads in THREADS:
            graphop.set_num_threads(threads)
            instance = getattr(graphop.ops, op)(**attrs)
            try:
                for expected in answers:
                    found = instance(*inputs)
                    for pair in zip(found if isinstance(found, tuple | list) else [found], expected, strict=True):
                        ORACLES[op].tensorflow(*pair)
            except (AssertionError, graphop.GraphopError) as error:
                error.add_note(f"{op}(**{attrs})(*{describe(inputs)}) on {threads} threads")
                raise
