"""Random graphs give the same bits and the same errors with and without the passes, at every thread count."""

import json
from collections import Counter

import numpy as np
import pytest
from graph_text import build

import graphop

INPUTS = "f: {0}[n, w]\nv: {0}[n]\nrow: {0}[w]\nx: {0}\ni: int32[n]\nseed: int64[2]"
# Each makes a value of one of the inputs' kinds out of others. {s} is a fresh seed, {t} the float dtype, and {r} the
# round of the loop, if any. The first list of each kind works row by row.
RULES = {
    "f": (
        [
            *("{f} + {f}", "{f} * {row}", "{f} - {v}[:, None]", "Tanh({f})", "Exp(-Abs({f}))", "{f} / 3"),
            *("(1 - {f} * {x}) * ({x} + 2) / (3 + Square({f} - 1))", "{x} * 2 / ({f} * {f} + 1) - {f}"),
            *("f[{i}]", "SelectV2({f} > 0, {f}, {row})", "StatelessRandomNormal([n, w], {s}, dtype={t})", "{f} * {x}"),
            *("Softmax({f})", "Cumsum({f}, 1)", "Sort({f})", "Fill([n, w], {t}(2))", "OneHot({i} % w, w, {t}(1), 0)"),
            "Sum(ExpandDims({f}, 1) * Reshape({t}([1, 2, 3]), [3, 1]), 1) / 6",
            *("{f} - Max({f}, 1, keep_dims=true)", "{f}[:, ::-1]"),
            *("Mean({f}[:, None] * {f}[:, :3, None], 1)", "{f} / LogSumExp(Abs({f}) + 1, -1, keep_dims=true)"),
            *("Cumsum({f} - {v}[:, None], -1, reverse=true)", "SelectV2({v}[:, None] > {f}, {v}[:, None], {row})"),
        ],
        [
            *("{f}[{i}]", "UnsortedSegmentSum({f}, {i}, n)", "UnsortedSegmentMax({f}, {i}, n)", "Cumsum({f}, 0)"),
            *("TensorScatterAdd({f}, ExpandDims({i}, 1), {f})", "Reshape(Reshape({f}, [-1]) * 2, [n, w])"),
            *("UnsortedSegmentSum(f[{i}], {i}, n)", "UnsortedSegmentSum(f[{i}] * ExpandDims(Tanh({v}), 1), {i}, n)"),
            *("ScatterNd(ExpandDims({i}, 1), {f}, [n, w])", "TensorScatterAdd({f}, [[{r} % n]], ExpandDims({row}, 0))"),
        ],
    ),
    "v": (
        [
            *("Sum({f}, 1)", "Mean({f}, -1)", "Max({f}, 1)", "LogSumExp({f}, 1)", "v[{i}]", "{v} * {v}", "{v} + {x}"),
            *("StatelessRandomUniform([n], {s}, dtype={t})", "Cast({i} % 7, DstT={t})", "Sigmoid({v})"),
            *("0.5 - ({v} + {x} * 3) * ({x} - 1)", "{f}[:, -1]", "f[{i}, {i} % w]"),
            *("Min(Sum(({f}[:, None] - f[:5]) ** 2, 2), 1)", "Var({f} * {v}[:, None], 1)", "Prod(Tanh({f}), [1])"),
            *("{t}(Any({f} > {v}[:, None], 1))", "{t}(Sum(int32({f} < {v}[:, None]), 1))"),
            *("Sum(TopKV2({f}, 1).values, 1)", "Log(StatelessRandomUniform([n], {s}, dtype={t})) * 0.5"),
        ],
        ["{v}[{i}]", "{v} * Sum({v} * 0.01)", "UnsortedSegmentMean({v}, {i}, n)", "LogSoftmax({v})"],
    ),
    "row": (["Sqrt(Abs({row}))", "{row} + {x}"], ["Sum({f}, 0)", "Min({f}, 0)", "{f}[n - 1]"]),
    "x": (
        [
            "{x} * 0.5",
            "(1 - {t}({r}) / 9) * 2 - {x}",
            "{x} + Cast({r}, DstT={t})",
            "StatelessRandomNormal([], {s}, dtype={t})",
            "v[{r} % n]",
        ],
        ["Mean({v})", "Max({f})", "Cast(6 // (3 - {r}), DstT={t})", "Sum({t}([{x}, {x}]))"],
    ),
    "i": (
        [
            *("StatelessRandomUniformInt([n], {s}, 0, n)", "({i} * 7 + 3) % n", "i[{i}]"),
            *("Cast(ArgMax({f}, 1), DstT=int32) % n", "int32(SampleLogits({f}, {s})[0]) * 0 + {i}"),
            "Reshape(StatelessMultinomial({f}, 1, {s}, output_dtype=int32), [n]) % n",
            "int32(ArgMin(Max(Abs({f}[:, None] - f[:4]), -1), 1))",
            *("{i} + 1", "n // {i} % n", "int32({v} * 1e4) % n", "StatelessRandomUniformInt([n], {s}, 0, 3 - {r}) % n"),
        ],
        [
            "{i}[{i}]",
            "int32(Bincount({i}, n)) % n",
            "Reshape(Multinomial({f}, 1, seed={k}, output_dtype=int32), [n]) % n",
        ],
    ),
}
TESTS = ["{x} > 0", "-0.5 < {x} < 0.5", "{r} % 2 == 0", "{r} == 3", "Sum({v}) > 0", "n > 3"]
SHAPES = [(5000, 1), (9001, 7), (1500, 32), (9, 9000), (700, 3), (2, 20_000), (100, 8), (0, 4)]


class Writer:
    def __init__(self, rng, dtype):
        self.rng, self.dtype, self.count = rng, dtype, 0
        self.branching = rng.choice([0, 0, 0.2, 0.5])
        self.by_rows = rng.choice([0.6, 0.9, 1])

    def kind(self):
        return self.rng.choice(list(RULES), p=[0.4, 0.22, 0.05, 0.1, 0.23])

    def name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def expression(self, kind, values, indices):
        rng = self.rng

        class Operands(dict):
            def __missing__(self, kind):
                # Mostly the latest, and often only once, as such values need never be stored.
                is_latest = len(values[kind]) > 1 and rng.random() < 0.7
                return values[kind].pop() if is_latest and rng.random() < 0.6 else values[kind][-1 if is_latest else 0]

        seed = f"FoldIn(seed, int64({self.name('')}))"
        for index in indices:
            seed = f"FoldIn({seed}, int64({index}))"
        rule = rng.choice(RULES[kind][int(rng.random() >= self.by_rows)])
        return rule.format_map(Operands(s=seed, t=self.dtype, k=self.count, r=indices[-1] if indices else "i[0] * 0"))

    def choice(self, kind, values, indices):
        """Now and then a conditional, whose sides may be all that reads some earlier nodes."""
        taken = self.expression(kind, values, indices)
        if self.rng.random() >= self.branching:
            return taken
        test = self.rng.choice(TESTS).format(x=values["x"][-1], v=values["v"][-1], r=indices[-1] if indices else "n")
        other = self.choice(kind, values, indices) if self.rng.random() < 0.5 else values[kind][-1]
        return f"({taken}) if {test} else ({other})"

    def nodes(self, values, indices=()):
        nodes = {}
        for _ in range(self.rng.integers(2, 8 if indices else 12)):
            name, kind = self.name("a"), self.kind()
            if len(indices) < 2 and self.rng.random() < (0.04 if indices else 0.15):
                nodes[name] = self.loop(name, values, indices)
            else:
                nodes[name] = self.choice(kind, values, indices)
                values[kind].append(name)
        return nodes

    def loop(self, name, outer, indices):
        rng, index = self.rng, self.name("t")
        kinds = {self.name("c"): self.kind() for _ in range(rng.integers(1, 4))}
        loop = {"repeat": int(rng.choice([0, 1, 3, 3, 5, 40])), "index": index}
        loop["carry"] = {carry: outer[kind][-1] for carry, kind in kinds.items()}
        values = {kind: [names[-1], *(each for each in kinds if kinds[each] == kind)] for kind, names in outer.items()}
        loop["nodes"] = self.nodes(values, (*indices, index))
        loop["next"] = {carry: str(rng.choice(values[kind][-2:])) for carry, kind in kinds.items()}
        loop["collect"] = {"kept": values[self.kind()][-1]}
        if rng.random() < 0.2:
            loop["until"] = f"{values['x'][-1]} > 1"
        for carry, kind in kinds.items():
            outer[kind].append(f"{name}.{carry}")
        if not indices:
            self.stacks.append(f"{name}.kept")
        return loop

    def graph(self):
        values, self.stacks = {kind: [kind] for kind in RULES}, []
        nodes = "\n".join(f"{name}: {json.dumps(node)}" for name, node in self.nodes(values).items())
        outputs = [*(name for each in values.values() for name in each[1:]), *self.stacks]
        return INPUTS.format(self.dtype), nodes, ", ".join(outputs)


def outcome(graph, feeds, regions=None):
    graph.reset()
    try:
        profile = graph.profile(feeds) if regions is not None else None
        results = profile.results if profile else graph.run(feeds)
    except graphop.InputError as error:
        return str(error)
    for region in profile.regions if profile else ():
        layout = region.layout
        regions[region.is_loop, "tiles" if layout.rows else "whole"] += region.has_run
        regions["columns"] += region.has_run and layout.by_columns
        regions.update(pulled=layout.pulls, batched=region.has_run and layout.batch_rounds > 0, refused=layout.refusals)
    # A NaN's sign and payload are left open.
    return {name: (each.shape, np.where(each != each, 7, each).tobytes()) for name, each in results.items()}


def compare(seed, regions):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["float32", "float32", "float64", "float16"])
    parts = Writer(rng, dtype).graph()
    plain, optimized = build(*parts, optimize=False), build(*parts)
    for n, w in [(3, 2), SHAPES[seed % len(SHAPES)], (3, 2)]:
        shapes = {"f": (n, w), "v": n, "row": w, "x": ()}
        feeds = {name: rng.normal(size=shape).astype(dtype) for name, shape in shapes.items()}
        feeds |= {"i": rng.integers(0, max(n, 1), n, np.int32), "seed": [seed, 1]}
        graphop.set_num_threads(1)
        expected = outcome(plain, feeds)
        regions["failed"] += isinstance(expected, str)
        for threads in (1, 2, 5):
            graphop.set_num_threads(threads)
            found = outcome(optimized, feeds, regions if threads == 2 else None)
            assert found == expected, f"seed {seed}, shape {n, w}, {threads} threads:\n{parts[1]}"


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_random_graphs(first):
    regions = Counter()
    for seed in range(first, first + 100):
        compare(seed, regions)
    kinds = [(is_loop, how) for is_loop in (False, True) for how in ("tiles", "whole")]
    assert all(regions[kind] for kind in [*kinds, "columns", "pulled", "batched", "refused", "failed"]), regions
