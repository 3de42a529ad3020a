"""Other libraries' tensors as inputs."""

from concurrent.futures import Executor, ThreadPoolExecutor
from types import SimpleNamespace

import jax
import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tensorflow as tf
import torch

import graphop
from graphop import ops
from graphop.base import dtypes
from graphop.base.arrays import take_in

LOGITS = np.random.default_rng(0).standard_normal((64, 5000), np.float32)
SAMPLER = """
graph: sampler
inputs: {logits: "float32[b, c]", item: int64}
nodes:
  y: StatelessMultinomial(logits, 20, FoldIn([1, 2], item))
outputs: [y]
"""


def to_torch(array):
    if array.dtype == ml_dtypes.bfloat16:
        return torch.tensor(array.astype(np.float32)).bfloat16()
    return torch.tensor(array)


def to_jax(array):
    with jax.enable_x64():
        return jax.numpy.asarray(array)


MAKERS = {"torch": to_torch, "jax": to_jax, "tensorflow": tf.constant, "variable": tf.Variable, "pandas": pd.Series}


def refusal(given):
    with pytest.raises(graphop.InputError, match=r"^Neg: x: ") as caught:
        ops.Neg()(given)
    return caught.value


@pytest.mark.parametrize("dtype", dtypes.RUNNABLE)
@pytest.mark.parametrize("library", MAKERS)
def test_every_dtype_is_read_in_place(library, dtype):
    array = np.arange(1000).astype(dtypes.numpy_dtype(dtype))
    given = MAKERS[library](array)
    assert np.shares_memory(take_in(given).array, take_in(given).array)
    result = ops.Reshape()(given, [-1])
    np.testing.assert_array_equal(result, array, strict=True)
    assert not np.shares_memory(result, take_in(given).array)


@pytest.mark.parametrize("library", ["torch", "jax", "tensorflow", "variable"])
def test_seeds_sizes_and_empty_tensors_may_be_foreign_too(library):
    for logits in (LOGITS, LOGITS[:0], LOGITS.astype(ml_dtypes.bfloat16)):
        inputs = [logits, np.array(3, np.int32), np.array([1, 2])]
        sample = ops.StatelessMultinomial()
        np.testing.assert_array_equal(sample(*map(MAKERS[library], inputs)), sample(*inputs), strict=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_tensor_that_requires_grad_is_read_and_left_alone(dtype):
    weights = torch.nn.Parameter(torch.ones(4, dtype=dtype))
    doubled = weights * 2
    assert take_in(weights).array.ctypes.data == weights.data_ptr()
    assert ops.Sum()(doubled) == 8
    doubled.sum().backward()
    assert weights.grad.tolist() == [2] * 4


def test_torchs_views_give_their_own_values():
    matrix, waves = torch.arange(12.0).reshape(3, 4), torch.tensor([1 + 2j])
    for view in (
        matrix.T,
        matrix[1:, ::2],
        matrix[0].expand(2, 4),
        matrix.bfloat16().T,
        waves.conj(),
        waves.conj().imag,
    ):
        assert ops.Reshape()(view, [-1]).tolist() == view.flatten().tolist()


def test_pandas_columns_go_by_position():
    shuffled = pd.Series([1, 2, 2], index=[9, 0, 4])
    for column in (shuffled, shuffled.astype("Int32"), shuffled.astype("category"), pd.Index(shuffled), shuffled.array):
        assert ops.Reshape()(column, [-1]).tolist() == [1, 2, 2]
    assert ops.Sum()(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), 0).tolist() == [3, 7]
    assert np.isnan(ops.Neg()(pd.Series([np.nan]))).all()


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "boolean", "category"])
def test_missing_values_are_refused(dtype):
    assert "fillna" in str(refusal(pd.Series([1, None], dtype=dtype)))


def columns_and_tables(values):
    frame, column = pd.DataFrame({"a": values}, dtype="Int64"), pa.array(values)
    columns = [column, pa.chunked_array([values[:1], column[1:]]), column.dictionary_encode(null_encoding="encode")]
    tables = [frame, frame.astype("int64[pyarrow]"), pa.table({"a": column}), pa.record_batch({"a": column})]
    return [*columns, *tables, [column], [frame["a"]]]


def test_nullable_data_is_read_only_if_it_is_complete():
    for given in columns_and_tables([2**60 + 1, 2]):
        assert ops.Neg()(given).ravel().tolist() == [-(2**60) - 1, -2]
    for given in columns_and_tables([1, None]):
        assert "missing values" in str(refusal(given))


def test_what_is_no_dense_tensor_of_numbers_is_refused():
    deleted = jax.numpy.ones(2)
    deleted.delete()
    for given in (
        torch.eye(2).to_sparse(),
        torch.ones(2, dtype=torch.float8_e5m2),
        jax.random.key(0),
        deleted,
        tf.constant(["a"]),
        tf.sparse.from_dense([1.0]),
        tf.ragged.constant([[1.0], []]),
        pd.Series(["a"]),
    ):
        assert refusal(given).code == "bad_array"
    assert jax.jit(lambda x: refusal(x).code == "bad_array")(1.0)
    assert tf.function(lambda x: refusal(x).code == "bad_array", autograph=False)(tf.ones(1))


def test_another_device_is_refused(monkeypatch):
    # Only torch has a second device on every machine, so the others are made to report one.
    in_jax, in_tensorflow = jax.numpy.ones(2), tf.ones(2)
    monkeypatch.setattr(type(in_jax), "devices", lambda _: [SimpleNamespace(platform="gpu")])
    monkeypatch.setattr(type(in_tensorflow), "backing_device", "/device:GPU:0")
    for given, fix in [(torch.ones(2, device="meta"), "x.cpu()"), (in_jax, "device_get"), (in_tensorflow, "x.numpy()")]:
        error = refusal(given)
        assert error.code == "wrong_device" and fix in str(error)


def test_map_sends_plain_arrays():
    graph, sent = graphop.loads(SAMPLER), []
    feeds = [{"logits": to_torch(LOGITS).requires_grad_() * 1, "item": tf.constant(item, tf.int64)} for item in (0, 1)]
    with ThreadPoolExecutor(1) as pool:
        spy = Executor()
        spy.submit = lambda task: sent.extend(task.feeds.values()) or pool.submit(task)
        np.testing.assert_equal(list(graph.map(feeds, spy)), [graph(LOGITS, item) for item in (0, 1)])
    assert set(map(type, sent)) == {np.ndarray}


class Draws(torch.utils.data.Dataset):
    def __init__(self):
        self.graph, self.unseeded, self.logits = graphop.loads(SAMPLER), ops.Multinomial(), to_torch(LOGITS)

    def __len__(self):
        return 6

    def __getitem__(self, item):
        return self.graph(self.logits, item)["y"], self.unseeded(self.logits, 20)


@pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader will create")
def test_dataloader_workers_run_after_the_parent_has_used_its_threads():
    graphop.set_num_threads(2)
    draws = Draws()
    expected = [draws[item][0] for item in range(len(draws))]
    loader = torch.utils.data.DataLoader(draws, None, num_workers=2, timeout=120, multiprocessing_context="fork")
    seeded, unseeded = zip(*loader, *loader, strict=True)
    np.testing.assert_array_equal(torch.stack(seeded), expected * 2)
    assert len({each.numpy().tobytes() for each in unseeded}) == 12
