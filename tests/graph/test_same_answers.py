"""Random graphs give the same bits and the same errors with and without the passes, at every thread count."""

import numpy as np
import pytest
from graph_text import build

import graphop

INPUTS = "f: {0}[n, w]\nv: {0}[n]\nrow: {0}[w]\ni: int32[n]\nseed: int64[2]"
# Each makes a value of one of the inputs' kinds out of others. {s} is a fresh seed, and {t} the float dtype.
RULES = {
    "f": [
        *("{f} + {f}", "{f} * {row}", "{f} - ExpandDims({v}, 1)", "Tanh({f})", "Exp(-Abs({f}))", "{f} / 3", "{f}[{i}]"),
        *("SelectV2({f} > 0, {f}, {row})", "StatelessRandomNormal([n, w], {s}, dtype={t})", "Softmax({f})"),
        *("UnsortedSegmentSum({f}, {i}, n)", "UnsortedSegmentMax({f}, {i}, n)", "Cumsum({f}, 1)", "Cumsum({f}, 0)"),
        *("TensorScatterAdd({f}, ExpandDims({i}, 1), {f})", "Reshape(Reshape({f}, [-1]) * 2, [n, w])", "Sort({f})"),
        *("OneHot({i} % w, w, {t}(1), 0)", "ScatterNd(ExpandDims({i}, 1), {f}, [n, w])", "Fill([n, w], {t}(2))"),
        "{{repeat: 3, carry: {{c: '{f}'}}, next: {{c: 'TensorScatterAdd(c, ExpandDims({i}, 1), c[{i}] * {f})'}}}}",
    ],
    "v": [
        *("Sum({f}, 1)", "Mean({f}, -1)", "Max({f}, 1)", "LogSumExp({f}, 1)", "{v}[{i}]", "{v} * Sum({v} * 0.01)"),
        *("UnsortedSegmentMean({v}, {i}, n)", "StatelessRandomUniform([n], {s}, dtype={t})", "Cast({i} % 7, DstT={t})"),
        *("Sum(TopKV2({f}, 1).values, 1)", "Sigmoid({v})", "LogSoftmax({v})"),
    ],
    "row": ["Sum({f}, 0)", "Min({f}, 0)", "{f}[n - 1]", "Sqrt(Abs({row}))"],
    "i": [
        *(
            "StatelessRandomUniformInt([n], {s}, 0, n)",
            "({i} * 7 + 3) % n",
            "{i}[{i}]",
            "Cast(ArgMax({f}, 1), DstT=int32) % n",
        ),
        *("Reshape(StatelessMultinomial({f}, 1, {s}, output_dtype=int32), [n]) % n", "int32(Bincount({i}, n)) % n"),
        *(
            "Reshape(Multinomial({f}, 1, seed=3, output_dtype=int32), [n]) % n",
            "int32(SampleLogits({f}, {s})[0]) * 0 + {i}",
        ),
        *("{i} + 1", "n // {i} % n", "int32({v} * 1e4) % n"),  # These may well fail.
    ],
}


def random_graph(rng, dtype):
    values = {kind: [kind] for kind in RULES}

    class Operands(dict):
        def __missing__(self, kind):
            # Mostly the latest and only once, since those are the values that get fused.
            return values[kind].pop() if len(values[kind]) > 1 and rng.random() < 0.7 else rng.choice(values[kind])

    nodes = []
    for number in range(rng.integers(3, 14)):
        kind = rng.choice(list(RULES), p=[0.45, 0.2, 0.05, 0.3])
        rule = rng.choice(RULES[kind]).format_map(Operands(s=f"FoldIn(seed, {number})", t=dtype))
        nodes.append(f"a{number}: {rule}")
        values[kind].append(f"a{number}")
    return INPUTS.format(dtype), "\n".join(nodes), ", ".join(name for each in values.values() for name in each[1:])


def outcome(graph, feeds):
    graph.reset()
    try:
        results = graph.run(feeds)
    except graphop.InputError as error:
        return str(error)
    # A NaN's sign and payload are left open.
    return {name: (each.shape, np.where(each != each, 7, each).tobytes()) for name, each in results.items()}


@pytest.mark.parametrize("seed", range(120))
def test_random_graph(seed):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["float32", "float32", "float64", "float16"])
    parts = random_graph(rng, dtype)
    plain, optimized = build(*parts, optimize=False), build(*parts)
    for n, w in [(3, 2), [(5000, 1), (9001, 7), (1500, 32), (9, 9000)][seed % 4]]:
        shapes = {"f": (n, w), "v": n, "row": w}
        feeds = {name: rng.normal(size=shape).astype(dtype) for name, shape in shapes.items()}
        feeds |= {"i": rng.integers(0, n, n, np.int32), "seed": [seed, 1]}
        graphop.set_num_threads(1)
        expected = outcome(plain, feeds)
        for threads in (1, 2, 5):
            graphop.set_num_threads(threads)
            assert outcome(optimized, feeds) == expected, parts[1]
