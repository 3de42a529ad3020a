"""Constants, as TensorFlow writes and reads them."""

import numpy as np
import pytest
import tensorflow as tf
from oracles import same_bits

from graphop.base import dtypes
from graphop.frontends.tensorflow.reading import as_graph_def, read_graph
from graphop.frontends.tensorflow.tensors import to_array


@pytest.mark.parametrize("name", dtypes.RUNNABLE)
def test_constants_read_as_in_tensorflow(name, tmp_path):
    rng, dtype = np.random.default_rng(0), dtypes.numpy_dtype(name)
    with tf.Graph().as_default() as graph:
        for shape in [(), (1,), (0,), (2, 0), (5,), (3, 4), (2, 3, 50)]:
            values = rng.normal(size=shape) * 40 if name != "bool" else rng.random(shape) < 0.5
            values = np.asarray(
                abs(values) if dtype.kind == "u" else values * (1 + 2j) if dtype.kind == "c" else values
            )
            values = values.astype(dtype)
            tf.constant(values)
            for listed in sorted({1, 2, values.size}) if values.size > 1 else []:
                tf.compat.v1.constant(values.ravel()[:listed].tolist(), dtype, shape)
    written = graph.as_graph_def()
    files = [tf.io.write_graph(written, str(tmp_path), f"{as_text}.pb", as_text) for as_text in (False, True)]
    for read in [as_graph_def(written), *map(read_graph, files)]:
        for ours, theirs in zip(read.node, written.node, strict=True):
            expected = tf.io.parse_tensor(theirs.attr["value"].tensor.SerializeToString(), dtype).numpy()
            same_bits(to_array(ours.attr["value"].tensor), np.asarray(expected))
