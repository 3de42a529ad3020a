"""Every built-in op against its NumPy oracle, at several thread counts and every SIMD level."""

import zlib

import numpy as np
import pytest
from oracles import ORACLES, Rejected, same_bits

import graphop

SIZES = [0, 1, 2, 3, 5, 8, 13, 17, 33, 64, 100, 257, 1000, 1025, 3000, 5000, 20_000, 70_000, 200_000, 600_000]
OPS = list(graphop.Library().specs)


def outputs(results):
    return results if isinstance(results, tuple | list) else (results,)


def test_every_op_has_an_oracle():
    assert sorted(ORACLES) == OPS


@pytest.mark.parametrize("name", OPS)
def test_op_matches_its_oracle(name, libraries):
    oracle = ORACLES[name]
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for size in SIZES:
        inputs, attrs = oracle.call(rng, size)
        runs = [(library.op_class(name), threads) for library in libraries for threads in (1, 2, 5)]
        try:
            with np.errstate(all="ignore"):
                expected = outputs(oracle.model(*inputs, **attrs))
        except Rejected as rejection:
            with pytest.raises(graphop.InputError) as caught:
                runs[-1][0](**attrs)(*inputs)
            assert caught.value.code == rejection.args[0]
            continue
        first = None
        for op_class, threads in runs:
            graphop.set_num_threads(threads)
            found = outputs(op_class(**attrs)(*inputs))
            for one, other in zip(found, first or expected, strict=True):
                (same_bits if first else oracle.compare)(one, other)
            first = first or found
