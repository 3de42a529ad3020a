"""Each limit is refused by name, and what lies below the limits costs in proportion to its size."""

import cProfile
import re
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import graphop
from graphop.base import limits
from graphop.tools.cli import main

HEAD = "graph: g\ninputs: {x: float32}\noutputs: [y]\nnodes:\n"


def chain(count, node="{last} + x"):
    lines = (f"  n{i + 1}: {node.format(last=f'n{i}', i=i)}\n" for i in range(count))
    return f"{HEAD}  n0: x\n{''.join(lines)}  y: n{count}\n"


def nested_graphs(depth, calls):
    files = {f"g{level or ''}.yaml": f"uses: {{G: g{level + 1}.yaml}}\n" for level in range(depth)}
    return {name: uses + chain(calls, "G({last})") for name, uses in files.items()} | {f"g{depth}.yaml": chain(9)}


def doubling_aliases(first):
    return f"{HEAD}  a0: &a0 {first}\n" + "".join(f"  a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


PAST_A_LIMIT = {
    "file": ("FILE_BYTES", lambda: HEAD + "#" * limits.FILE_BYTES),
    "nesting": ("NESTING", lambda: HEAD + "  y: " + "[" * 100_000),
    "aliases of lists": ("DOCUMENT_TERMS", lambda: doubling_aliases("[]")),
    "aliases of an expression": ("DOCUMENT_TERMS", lambda: doubling_aliases("x + " * 1000 + "x")),
    "long expression": ("EXPRESSION_CHARACTERS", lambda: HEAD + f"  y: Sum([{'x, ' * 40_000}])"),
    "long sum": ("EXPRESSION_DEPTH", lambda: HEAD + f"  y: {'x + ' * 20_000}x"),
    "many signs": ("EXPRESSION_DEPTH", lambda: HEAD + f"  y: {'-' * 50_000}x"),
    "many brackets": ("EXPRESSION_DEPTH", lambda: HEAD + f"  y: {'Neg(' * 1000}x{')' * 1000}"),
    "evaluation": ("EVALUATION_STEPS", lambda: chain(1).replace("float32", "'float32[len(range(10**9))]'")),
    "rank": ("RANK", lambda: HEAD + f"  y: Fill({[1] * 65}, x)"),
    "inputs": ("SIGNATURE_ENTRIES", lambda: chain(1).replace("{x", f"{{{''.join(f'x{i}: T, ' for i in range(1000))}x")),
    "uses": ("USES_DEPTH", lambda: nested_graphs(20, 1)),
    "subgraphs": ("GRAPH_NODES", lambda: nested_graphs(10, 10)),
}


def write(folder, files):
    for name, text in ({"g.yaml": files} if isinstance(files, str) else files).items():
        (folder / name).write_text(text)
    return str(folder / "g.yaml")


@pytest.mark.parametrize("command", ["run", "validate"])
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_by_name(case, command, tmp_path, capfd):
    limit, make = PAST_A_LIMIT[case]
    assert main([command, write(tmp_path, make())]) == 1
    expected = rf"g\d*\.yaml:\d+:\d+: .* limit of {getattr(limits, limit):,} .*\[limit_exceeded\]"
    assert re.search(expected, "".join(capfd.readouterr()))


@pytest.mark.parametrize("command", ["run", "validate"])
def test_graphs_that_use_each_other_are_refused(command, tmp_path, capfd):
    path = write(tmp_path, nested_graphs(1, 1) | {"g1.yaml": "uses: {G: g.yaml}\n" + chain(1)})
    assert main([command, path]) == 1
    assert "g.yaml -> g1.yaml -> g.yaml" in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("count", "words"), [(2**31, "limit of 4,096,000,000 bytes"), (1_020_000_000, "more than the memory that is left")]
)
def test_an_allocation_keeps_within_the_address_space(count, words, tmp_path):
    path = write(tmp_path, HEAD + f"  y: Fill([{count}], x)\n")
    command = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", sys.executable, "-m", "graphop", "run", path, "x=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.search(rf"g\.yaml:5:6: .*{words}.*\[allocation_limit\]", done.stderr)


@pytest.mark.parametrize("work", [f"Sum(x * {[1] * 5000})", f"Reshape(Fill({[1] * 60}, x), [])"])
def test_heavy_nodes_count_for_more(work, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GRAPH_NODES", 1000)
    files = nested_graphs(1, 100) | {"g1.yaml": HEAD + f"  y: {work}"}
    with pytest.raises(graphop.GraphError, match="limit of 1,000 nodes"):
        graphop.load(write(tmp_path, files))


def cost(load):
    """Python's calls and the peak of its memory, which unlike time are the same on a busy machine."""
    tracemalloc.start()
    try:
        with cProfile.Profile() as profile, suppress(graphop.GraphError):
            load()
        return np.array([sum(entry.callcount for entry in profile.getstats()), tracemalloc.get_traced_memory()[1]])
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "node",
    [
        "{last} + x",
        "{{repeat: 2, carry: {{c: {last}}}, next: {{c: c + x}}}}",
        "n{i} + Negg({last}z)",
    ],
)
def test_loading_costs_in_proportion_to_the_size(node, monkeypatch):
    monkeypatch.setattr(graphop.base.errors, "_COMPARED_NAMES", 100)
    cost(lambda: graphop.loads(chain(2, node)))
    small, large = (cost(lambda count=count: graphop.loads(chain(count, node))) for count in (15, 150))
    assert (large < 13 * small).all()


def test_loops_share_the_budget_for_folding():
    loop = "{{repeat: 2, carry: {{c: {last}}}, next: {{c: 'c + Sum(Fill([1000000], 1.0) * x)'}}}}"
    graph = graphop.loads(chain(5, loop))
    assert sum("Fill" in node.ops for node in graph.profile({"x": 1}).nodes.values()) == 4


def test_a_constant_file_is_read_once(tmp_path):
    table = np.zeros(1_000_000)
    np.save(tmp_path / "table.npy", table)
    graphop.loads(chain(1))
    assert cost(lambda: graphop.loads(chain(10, "{{file: table.npy}}"), folder=tmp_path))[1] < 2 * table.nbytes


def test_the_docs_state_every_limit_and_code():
    root = Path(__file__).parents[2]
    page = (root / "docs/errors.md").read_text()
    assert [name for name, limit in vars(limits).items() if name.isupper() and f"{limit:,}" not in page] == []
    source = "".join(file.read_text() for file in root.glob("graphop/**/*.py"))
    codes = re.findall(r'\b(?:Problem|Diagnostic|problem|finding|report|warn)\(\s*"([a-z_]+)",', source)
    assert {code for code in codes if f"`{code}`" not in page} == set()
