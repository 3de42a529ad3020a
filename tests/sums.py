"""The ops that total floats, behind one signature."""

import numpy as np

from graphop import ops

# Each adds `values[i]` into row `ids[i]` of `size` rows.
SUMS = {
    "UnsortedSegmentSum": lambda values, ids, size: ops.UnsortedSegmentSum()(values, ids, size),
    "ScatterNd": lambda values, ids, size: ops.ScatterNd()(ids[:, None], values, [size, *values.shape[1:]]),
    "TensorScatterAdd": lambda values, ids, size: ops.TensorScatterAdd()(
        np.zeros((size, *values.shape[1:]), values.dtype), ids[:, None], values
    ),
}
SCALAR_SUMS = SUMS | {
    "Bincount": lambda values, ids, size: ops.Bincount()(ids, size, values),
    "DenseBincount": lambda values, ids, size: ops.DenseBincount()(ids[None], size, values[None])[0],
}
