"""Each target takes any bytes. It may refuse them as graphop refuses a user's file, but must raise nothing."""

import re
import time
from contextlib import suppress
from pathlib import Path

import graphop
from graphop.base.errors import Problem
from graphop.runtime.profiles import Watcher
from graphop.spec.literals import tensor_of
from graphop.spec.reader import read_specs
from graphop.tools.regop.export import write_header
from graphop.tools.regop.reader import read_header
from graphop.tools.regop.round_trip import declared
from graphop.tools.regop.yaml_text import to_yaml

ROOT = Path(__file__).parents[2]
SPEC = """
op: Fuzzed
types: {T: [float32, int32]}
inputs:
  x: T[rows, *rest]
  n: int32
  v: int64[_]
attrs: {flag: {type: bool, default: true}, sizes: {type: "list[int]", default: [2, 3]}}
"""
GRAPH = """
inputs:
  x: float32[rows, columns]
  n: int32
  v: int64[_]
  any: (int32 | float32)[...]
outputs: [y]
"""
FEEDS = {"x": [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], "n": 2, "v": [1, 0]}


class OutOfTime(Exception):
    pass


class Deadline(Watcher):
    """A graph may loop for as long as it likes."""

    def __init__(self):
        self.end = time.process_time() + 0.05

    def tick(self, done, total):
        if time.process_time() > self.end:
            raise OutOfTime


def call_spec(spec, given):
    library = graphop.Library(spec)
    repr(spec._repr_markdown_())
    with suppress(graphop.GraphopError, Problem):
        op = library.op_class(spec.name)(**{name: value for name, value in given.items() if name in spec.attrs})
        op(**{name: tensor_of(value) for name, value in given.items() if name in spec.inputs})


def run_graph(source, calls=()):
    """Fused and not, which must agree."""
    outcomes = []
    for optimize in (True, False):
        with suppress(graphop.GraphError):
            graph = graphop.loads(source, optimize=optimize)
            calls = calls or [example.given for example in graph.spec.examples] or [{}]
            outcomes.append([outcome(graph, given) for given in calls])
    for one, other in zip(*outcomes, strict=True) if outcomes else ():
        assert None in (one, other) or one == other, "optimizing changes the result"


def outcome(graph, given):
    """None where two runs may differ."""
    try:
        results = graph.run({name: tensor_of(value) for name, value in given.items()}, watcher=Deadline())
    except (OutOfTime, Problem):
        return None
    except graphop.GraphopError as error:
        return None if error.code == "allocation_limit" else error.code
    return None if graph.spec.stateful else [(each.dtype, each.shape, each.tobytes()) for each in results.values()]


def expression(data):
    """The first byte says where the expression stands."""
    place, text = data[:1], data[1:].decode(errors="replace")
    block = "|-\n    " + text.replace("\n", " ")
    if place == b"g":
        run_graph(f"{GRAPH}nodes:\n  y: {block}", [FEEDS | {"any": [3, 1]}])
    elif place == b"l":
        with suppress(Problem):
            tensor_of(text)
    else:
        section = "outputs" if place == b"t" else "require"
        for spec in read_specs(f"{SPEC}{section}:\n  y: {block}", "fuzzed.yaml", []):
            call_spec(spec, FEEDS)


def document(data):
    for spec in read_specs(data, "fuzzed.yaml", []):
        write_header([spec], [])
        for example in spec.examples:
            call_spec(spec, example.given)
    run_graph(data)


def header(data):
    """Whatever is imported must come back unchanged from its spec file."""
    for op in read_header(data, "fuzzed.h", []):
        [spec] = read_specs(to_yaml(op.document), "fuzzed.yaml", [])
        assert declared(spec) == declared(op.spec)
        [again] = read_header(write_header([spec], []).encode(), "exported.h", [])
        assert (list(again.spec.inputs), list(again.spec.attrs)) == (list(spec.inputs), list(spec.attrs))


def expression_seeds():
    ops = graphop.Library().specs.values()
    calls = [f"{op.name}({', '.join(['x', 'v', 'n', 'any'][: len(op.inputs)])})" for op in ops]
    calls += ["Sum(x * 2 + 1, axis=n - 1) / float32(rows)", "TopKV2(x, n).values[v]", "Fill([n, columns // 2], -inf)"]
    calls += ["Bincount(StatelessMultinomial(x, 5000, FoldIn(v, n)), columns)", "ConcatV2([any, [1, n]], 0) > 1"]
    calls += ["Max(StatelessRandomUniform([n, 5000], v) ** 2, 1)", "Range(0, rows ** 3, 1) % n == 0 or not true"]
    conditions = ["all([size > 0 for size in shape(x) if flag])", "rows * n <= prod(sizes) or rest[-1:] == v[::2]"]
    conditions += ["max(abs(n), 1.5, len(v)) in range(1, 9, 2) and holds(T, ceil(sum(flat(x)) / 2))"]
    types = ["T[rows + 1, *rest[1:], n ** 2] | T", "(int32 | float32)[*broadcast(rest, v), _, ...]"]
    types += ["T[*reduced(shape(x), axes(v, ndim(x)), flag), rows if n > 1 else size(x) // n]"]
    literals = ["float16([[1, -2.5e3], [inf, nan]])", "[true, false]", "uint64(18446744073709551615)", "1+2j"]
    places = {"g": calls, "r": conditions, "t": types, "l": literals}
    return [(place + text).encode() for place, texts in places.items() for text in texts]


def document_seeds():
    files = [*sorted(ROOT.glob("examples/*.yaml")), *sorted(ROOT.glob("specs/*/*.yaml"))[::8]]
    return [re.sub(rb"(?m)^ *(doc: \w|#).*\n", b"", file.read_bytes()) for file in files]


def header_seeds():
    exported = [write_header([spec], []).encode() for spec in list(graphop.Library().specs.values())[::8]]
    return [(ROOT / "tests/regop/sample.h").read_bytes(), *exported]


TARGETS = {
    "expression": (expression, expression_seeds),
    "document": (document, document_seeds),
    "header": (header, header_seeds),
}
