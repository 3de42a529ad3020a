"""The protocols that any library may offer. tests/parity/test_tensors.py has the real libraries."""

import array
from collections import deque, namedtuple

import numpy as np
import pytest
from numpy._core._multiarray_umath import _get_sfloat_dtype

import graphop
from graphop import ops
from graphop.base.arrays import take_in

VALUES = np.arange(6, dtype=np.int16)


class Exporter:
    def __init__(self, device):
        self.code = device

    def __dlpack__(self, **options):
        return VALUES.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.code, 0


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return VALUES


@pytest.mark.parametrize("given", [Exporter(1), Exporter(3), Convertible(), memoryview(VALUES)])
def test_each_protocol_is_read_in_place(given):
    assert np.shares_memory(take_in(given).array, VALUES)
    np.testing.assert_array_equal(ops.Neg()(given), -VALUES, strict=True)


def test_a_buffer_keeps_its_dtype():
    assert ops.Neg()(array.array("d", [1])).dtype == np.float64


def test_another_device_is_refused():
    with pytest.raises(graphop.InputError, match=r"Neg: x: it is on the device 0 of DLPack's type 2") as caught:
        ops.Neg()(Exporter(2))
    assert caught.value.code == "wrong_device"


MASKED = np.ma.array([1, 2], mask=[0, 1])


class MaskedOnDisk:
    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize(
    "given",
    [
        [[[1, 2], MASKED], np.ones((2, 2), int)],
        deque([MASKED]),
        namedtuple("Row", "first")(MASKED),
        MaskedOnDisk(),
        [MaskedOnDisk()],
    ],
)
def test_no_mask_is_lost(given):
    with pytest.raises(graphop.InputError, match=r"masked.*\[bad_array\]"):
        ops.Neg()(given)


def test_a_new_style_dtype_is_refused():
    ops.Shape()(np.ones(2, bool))
    with pytest.raises(graphop.InputError, match=r"\[bad_array\]"):
        ops.Shape()(np.ones(2).astype(_get_sfloat_dtype()(2.0)))
