"""Plain NumPy models of the built-in ops, and random calls to try them on. Each module covers one family."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


class Rejected(Exception):
    """The op must raise an InputError with this code."""


@dataclass
class Oracle:
    model: Callable  # (*inputs, **attrs) -> an array, or a tuple of them
    call: Callable  # (rng, size) -> (inputs, attrs): a valid call on about `size` elements
    compare: Callable  # (found, expected) asserts that one output agrees with the model
    tensorflow: Callable | None  # As `compare`, against TensorFlow; None where it has no such op


ORACLES: dict[str, Oracle] = {}


def same_bits(found, expected):
    expected = np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if found.tobytes() != expected.tobytes():
        # A NaN's sign and payload are the one thing that IEEE leaves open.
        with np.errstate(invalid="ignore"):
            numbers = (found == found) | (expected == expected)
        np.testing.assert_array_equal(found[numbers], expected[numbers])
        assert found[numbers].tobytes() == expected[numbers].tobytes(), "the signs of zeros differ"


def oracle(op, call, compare=same_bits, tensorflow=same_bits):
    def register(model):
        ORACLES[op] = Oracle(model, call, compare, tensorflow)
        return model

    return register


for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
