"""Runs a function with NumPy and as a graph."""

import copy

import numpy as np

import graphop
from graphop.frontends.numpy.control import leaves


def assert_equal(actual, expected):
    for found, wanted in zip(leaves(actual), leaves(expected), strict=True):
        assert type(found) is type(wanted) or (isinstance(wanted, np.ndarray) and not wanted.ndim)
        found, wanted = np.asarray(found), np.asarray(wanted)
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(found, wanted, rtol=min(256 * np.finfo(wanted.dtype).eps, 1e-2))
        else:
            np.testing.assert_array_equal(found, wanted)


def assert_same(function, *arguments):
    traced = function if hasattr(function, "graph") else graphop.function(function)
    with np.errstate(all="ignore"):
        expected = traced.function(*copy.deepcopy(arguments))
    assert_equal(traced(*arguments), expected)
