"""Counts, scatters, segment reductions, gathers and OneHot."""

import numpy as np

from benchmarks.case import Graph, LazyModule, Op, Work, case, jax, jnp, tf, torch

loops = LazyModule("benchmarks.jobs.scatters_with_numba")


def indices(rng, count, limit, zipf=False):
    """With `zipf`, index k comes up about 1/k as often as the first."""
    return ((limit + 1) ** rng.random(count) - 1 if zipf else rng.integers(limit, size=count)).astype(np.int32)


def floats(rng, *shape):
    return rng.random(shape, np.float32)


def updated(ufunc, start, ids, values):
    """NumPy's `at`, whose fast path takes only flat arrays."""
    width = start[0].size
    cells = ids if width == 1 else (ids[:, None] * width + np.arange(width)).ravel()
    ufunc.at(start.reshape(-1), cells, values.ravel())
    return start


def spread(ids, like):
    """Indices for torch's elementwise scatters."""
    return ids if like.ndim == 1 else ids[:, None].expand_as(like)


@case("bincount/few-bins", 10**7, bins=256)
@case("bincount/few-bins-zipf", 10**7, bins=256, zipf=True)
@case("bincount/many-bins", 10**7, bins=10**5)
@case("bincount/many-bins-zipf", 10**7, bins=10**5, zipf=True)
def bincount(rng, n, bins, zipf=False):
    values = indices(rng, n, bins, zipf)
    return Work(
        Op("Bincount", values, bins),
        {"x": values, "none": np.zeros(0, np.int64)},
        numpy=lambda x: np.bincount(x, minlength=bins),
        torch=lambda x: torch.bincount(x, minlength=bins),
        jax=lambda x: jnp.bincount(x, length=bins),
        tensorflow=lambda x, none: tf.raw_ops.Bincount(arr=x, size=bins, weights=none),
    )


@case("bincount/weighted", 10**7, bins=10**4)
def weighted_bincount(rng, n, bins):
    values, weights = indices(rng, n, bins), floats(rng, n)
    return Work(
        Op("Bincount", values, bins, weights),
        {"x": values, "long": values.astype(np.int64), "w": weights},
        numpy=lambda x, w: updated(np.add, np.zeros(bins, np.float32), x, w),
        torch=[lambda x, w: torch.bincount(x, w, bins), lambda long, w: torch.zeros(bins).scatter_add_(0, long, w)],
        numba=lambda x, w: loops.sum_scalars(w, x, bins),
        jax=lambda x, w: jnp.bincount(x, w, length=bins),
        tensorflow=lambda x, w: tf.raw_ops.Bincount(arr=x, size=bins, weights=w),
    )


@case("bincount/rows", (2000, 2000), bins=100)
def dense_bincount(rng, rows, n, bins):
    values = indices(rng, (rows, n), bins)

    def by_torch(long):
        return torch.zeros(rows, bins, dtype=torch.int64).scatter_add_(1, long, long.new_ones(()).expand_as(long))

    return Work(
        Op("DenseBincount", values, bins),
        {"x": values, "long": values.astype(np.int64), "none": np.zeros(0, np.int64), "rows": np.arange(rows)[:, None]},
        numpy=lambda x, rows: np.bincount((x + rows * bins).ravel(), minlength=len(x) * bins).reshape(-1, bins),
        torch=by_torch,
        jax=lambda x: jax.vmap(lambda row: jnp.bincount(row, length=bins))(x),
        tensorflow=lambda x, none: tf.raw_ops.DenseBincount(input=x, size=bins, weights=none),
    )


@case("sparse-to-dense/small", 10**4, largest=10**7)
@case("sparse-to-dense/large", 10**6, largest=10**7)  # The output has ten elements for each entry.
def sparse_to_dense(rng, n):
    shape = (int((10 * n) ** 0.5) + 1,) * 2
    cells = np.sort(rng.choice(shape[0] * shape[1], n, replace=False))
    (i, j), values = np.divmod(cells, shape[1]), floats(rng, n)
    places = np.stack([i, j], axis=1)

    def by_numpy(i, j, values):
        dense = np.zeros(shape, np.float32)
        dense.reshape(-1)[i * shape[1] + j] = values
        return dense

    return Work(
        Op("SparseToDense", places, np.array(shape), values, np.float32(0)),
        {"places": places, "shape": np.array(shape), "i": i, "j": j, "values": values},
        numpy=by_numpy,
        torch=lambda i, j, values: torch.zeros(shape).index_put_((i, j), values),
        jax=lambda i, j, values: (
            jnp.zeros(shape, "float32").at[i, j].set(values, indices_are_sorted=True, unique_indices=True)
        ),
        tensorflow=lambda places, shape, values: tf.raw_ops.SparseToDense(
            sparse_indices=places, output_shape=shape, sparse_values=values, default_value=0.0
        ),
    )


@case("segment-sum/scalars", 10**7, op="Sum", per_segment=1000)
@case("segment-sum/rows", (10**6, 32), op="Sum")
@case("segment-sum/rows-zipf", (10**5, 32), op="Sum", zipf=True)
@case("segment-sum/narrow-rows", (10**6, 4), op="Sum")
@case("segment-prod/rows", (10**5, 32), op="Prod")
@case("segment-min/rows", (10**5, 32), op="Min")
@case("segment-max/rows", (10**5, 32), op="Max")
@case("segment-mean/rows", (10**5, 32), op="Mean")
def segment_reduce(rng, n, *width, op, per_segment=10, zipf=False):
    segments, data = n // per_segment + 1, floats(rng, n, *width)
    ids, shape = indices(rng, n, segments, zipf), (segments, *width)
    highest = float(np.finfo(np.float32).max)
    ufunc, start, torch_name, jax_name = {
        "Sum": (np.add, 0.0, "sum", "add"),
        "Prod": (np.multiply, 1.0, "prod", "multiply"),
        "Min": (np.minimum, highest, "amin", "min"),
        "Max": (np.maximum, -highest, "amax", "max"),
        "Mean": (np.add, 0.0, "mean", "add"),
    }[op]

    def by_numpy(data, ids):
        totals = updated(ufunc, np.full(shape, start, np.float32), ids, data)
        return totals / np.bincount(ids, minlength=segments).clip(1)[:, None] if op == "Mean" else totals

    def by_jax(data, ids):
        totals = getattr(jnp.full(shape, start, "float32").at[ids], jax_name)(data)
        return totals / jnp.bincount(ids, length=segments).clip(1)[:, None] if op == "Mean" else totals

    def by_torch(data, long):
        totals = torch.full(shape, start)
        return totals.scatter_reduce_(0, spread(long, data), data, torch_name, include_self=op != "Mean")

    def by_numba(data, ids):
        return (loops.sum_rows if width else loops.sum_scalars)(data, ids, segments)

    torch_sums = [
        lambda data, long: torch.zeros(shape).scatter_add_(0, spread(long, data), data),
        lambda data, ids: torch.zeros(shape).index_add_(0, ids, data),
    ]
    return Work(
        Op(f"UnsortedSegment{op}", data, ids, segments),
        {"data": data, "ids": ids, "long": ids.astype(np.int64)},
        numpy=by_numpy,
        numba=by_numba if op == "Sum" else None,
        torch=torch_sums if op == "Sum" else by_torch,
        jax=by_jax,
        tensorflow=lambda data, ids: getattr(tf.math, f"unsorted_segment_{op.lower()}")(data, ids, segments),
    )


WEIGHTED_MESSAGES = """
graph: weighted_messages
inputs:
  x: float32[nodes, width]
  senders: int32[edges]
  receivers: int32[edges]
  weights: float32[edges, 1]
nodes:
  received: UnsortedSegmentSum(x[senders] * weights, receivers, nodes)
outputs: [received]
"""


@case("graph/weighted-messages", (10**6, 32), target=6)
def weighted_messages(rng, edges, width):
    nodes = edges // 10 + 1
    senders, receivers = indices(rng, (2, edges), nodes)
    feeds = {
        "x": floats(rng, nodes, width),
        "senders": senders,
        "receivers": receivers,
        "weights": floats(rng, edges, 1),
    }

    def by_torch(x, senders, long, weights):
        messages = x.index_select(0, senders).mul_(weights)
        return torch.zeros_like(x).scatter_add_(0, spread(long, messages), messages)

    return Work(
        Graph(WEIGHTED_MESSAGES, feeds),
        feeds | {"long": receivers.astype(np.int64)},
        torch=by_torch,
        jax=lambda x, senders, receivers, weights: jax.ops.segment_sum(x[senders] * weights, receivers, nodes),
    )


@case("scatter-nd/scalars", 10**6)
def scatter_nd(rng, n):
    side = int(n**0.5) + 1
    places, values = indices(rng, (n, 2), side), floats(rng, n)
    i, j = places.T.astype(np.int64, order="C")
    return Work(
        Op("ScatterNd", places, values, np.int32([side, side])),
        {"places": places, "i": i, "j": j, "values": values},
        numpy=lambda i, j, values: updated(np.add, np.zeros(side**2, "f4"), i * side + j, values).reshape(side, side),
        torch=lambda i, j, values: torch.zeros(side**2).scatter_add_(0, i * side + j, values).view(side, side),
        jax=lambda i, j, values: jnp.zeros((side, side), "float32").at[i, j].add(values),
        tensorflow=lambda places, values: tf.scatter_nd(places, values, [side, side]),
    )


@case("tensor-scatter/update", (10**5, 16), op="Update")
@case("tensor-scatter/add", (10**5, 16), op="Add")
@case("tensor-scatter/sub", (10**5, 16), op="Sub")
@case("tensor-scatter/min", (10**5, 16), op="Min")
@case("tensor-scatter/max", (10**5, 16), op="Max")
def tensor_scatter(rng, n, width, op):
    # The peers do not say which of two updates to one row wins, so Update gets distinct rows.
    ids = rng.permutation(2 * n)[:n] if op == "Update" else rng.integers(2 * n, size=n)
    tensor, values = floats(rng, 2 * n, width), floats(rng, n, width)
    ufunc, jax_name, by_torch = {
        "Update": (None, "set", lambda tensor, ids, values: tensor.index_copy(0, ids, values)),
        "Add": (np.add, "add", lambda tensor, ids, values: tensor.scatter_add(0, spread(ids, values), values)),
        "Sub": (np.subtract, "subtract", lambda tensor, ids, values: tensor.index_add(0, ids, values, alpha=-1)),
        "Min": (np.minimum, "min", lambda tensor, ids, values: tensor.index_reduce(0, ids, values, "amin")),
        "Max": (np.maximum, "max", lambda tensor, ids, values: tensor.index_reduce(0, ids, values, "amax")),
    }[op]

    def by_numpy(tensor, ids, values):
        result = tensor.copy()
        if ufunc:
            return updated(ufunc, result, ids, values)
        result[ids] = values
        return result

    return Work(
        Op(f"TensorScatter{op}", tensor, ids[:, None], values),
        {"tensor": tensor, "ids": ids, "column": ids[:, None], "values": values},
        numpy=by_numpy,
        torch=by_torch,
        jax=lambda tensor, ids, values: getattr(tensor.at[ids], jax_name)(values),
        tensorflow=lambda tensor, column, values: getattr(tf, f"tensor_scatter_nd_{op.lower()}")(
            tensor, column, values
        ),
    )


@case("gather/scalars", 4 * 10**6)
@case("gather/rows", (10**5, 32))
def gather(rng, n, *width):
    table = floats(rng, n // 10 + 1, *width)
    ids = indices(rng, n, len(table))
    return Work(
        Op("GatherV2", table, ids, 0),
        {"table": table, "ids": ids, "long": ids.astype(np.int64)},
        numpy=lambda table, long: table.take(long, axis=0),
        torch=[lambda table, ids: table.index_select(0, ids), lambda table, long: table[long]],
        jax=lambda table, ids: table[ids],
        tensorflow=lambda table, ids: tf.gather(table, ids),
        onnxruntime="y = Gather(table, ids)",
    )


@case("gather-nd/scalars", 10**6)
def gather_nd(rng, n):
    side = int(n**0.5) + 1
    table, places = floats(rng, side, side), rng.integers(side, size=(n, 2))
    i, j = places.T.copy()
    return Work(
        Op("GatherNd", table, places),
        {"table": table, "places": places, "i": i, "j": j},
        numpy=lambda table, i, j: table.take(i * side + j),
        torch=lambda table, i, j: table[i, j],
        jax=lambda table, i, j: table[i, j],
        tensorflow=lambda table, places: tf.gather_nd(table, places),
        onnxruntime="y = GatherND(table, places)",
    )


@case("one-hot/labels", (40_000, 100))
def one_hot(rng, n, depth):
    labels = rng.integers(depth, size=n)

    def by_numpy(labels):
        result = np.zeros((n, depth), np.float32)
        result[np.arange(n), labels] = 1
        return result

    return Work(
        Op("OneHot", labels, depth, np.float32(1), np.float32(0)),
        {"labels": labels},
        numpy=by_numpy,
        torch=lambda labels: torch.zeros(n, depth).scatter_(1, labels[:, None], 1.0),
        jax=lambda labels: jax.nn.one_hot(labels, depth, dtype="float32"),
        tensorflow=lambda labels: tf.one_hot(labels, depth),
    )
