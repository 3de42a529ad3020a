"""`graphop validate --against`."""

import os
import subprocess
from pathlib import Path

import pytest

from graphop.spec.built_in import built_in_files
from graphop.tools.validation.compatibility import breaking_changes
from graphop.tools.validation.declarations import declarations_in

SPEC = """\
op: Pool
doc: Pools.
types:
  T: [float32, float64]
  I: [int32, int64]
inputs:
  x: T[*batch, n]
  scale: T[n] | T
  size: I
  ids: {type: "IndexNumberType[_, _]", optional: true}
attrs:
  mode: {type: string, default: sum, choices: [sum, max]}
  step: {type: int, default: 1}
  dtype: {type: dtype, default: T}
outputs:
  y: T[*batch, size]
  count: int32[n + 1]
require:
  sized: 0 < size <= n
  filled: all(d > 0 for d in batch) or step == 1
"""
GRAPH = """\
graph: scaled
inputs:
  x: float32[n]
  by: {type: float32, default: 2}
nodes: {y: x * by, z: x}
outputs: [y, z]
"""
LAST_INPUT = "optional: true}\n"
SIZE, MODE = "  size: I\n", "  mode: {type: string, default: sum, choices: [sum, max]}\n"
STEP = "  step: {type: int, default: 1}\n"


def changes(old, edits):
    new = old
    for before, after in edits.items():
        assert before in new
        new = new.replace(before, after)
    faults = []
    (one,), (other,) = (declarations_in(text.encode(), "a.yaml", faults) for text in (old, new))
    assert one.spec and other.spec, faults
    return [each.code for each in breaking_changes(one, other)]


@pytest.mark.parametrize(
    ("edits", "codes"),
    [
        ({"  scale: T[n] | T\n": ""}, ["removed_port"]),
        ({"  count: int32[n + 1]\n": ""}, ["removed_port"]),
        ({"scale:": "gain:"}, ["renamed_port"]),
        ({"  y:": "  pooled:"}, ["renamed_port"]),
        ({SIZE: "", "  scale:": SIZE + "  scale:"}, ["reordered_port"]),
        ({SIZE: SIZE + "  bias: {type: T, optional: true}\n"}, ["reordered_port"]),
        ({LAST_INPUT: LAST_INPUT + "  bias: T\n"}, ["new_required_input"]),
        ({"optional: true": "optional: false"}, ["new_required_input"]),
        ({"optional: true": "optional: true, dynamic: true"}, ["changed_dynamic"]),
        ({"require:": "  extra: T\nrequire:"}, ["new_output"]),
        ({MODE: ""}, ["removed_attr"]),
        ({MODE: MODE + "  axis: int\n"}, ["new_required_attr"]),
        ({STEP: "  step: int\n"}, ["new_required_attr"]),
        ({"type: int, default: 1": "type: bool, default: true"}, ["changed_attr_type"]),
        ({"default: sum": "default: max"}, ["changed_default"]),
        ({"default: T": "default: I"}, ["changed_default"]),
        ({"[sum, max]": "[sum, min]"}, ["removed_choice"]),
        ({"default: 1}": "default: 1, choices: [1, 2]}"}, ["removed_choice"]),
        ({"[float32, float64]": "[float32, float16]"}, ["removed_dtype"]),
        ({"IndexNumberType[": "int32["}, ["removed_dtype"]),
        ({"IndexNumberType[": "I["}, ["removed_dtype"]),
        ({"T[n] | T": "T[n]"}, ["narrower_shape"]),
        ({"T[n] | T": "T[n + 1] | T"}, ["narrower_shape"]),
        ({"[_, _]": "[k, k]"}, ["narrower_shape"]),
        ({"[_, _]": "[_, 3]"}, ["narrower_shape"]),
        ({"[_, _]": "[n, _]"}, ["narrower_shape"]),
        ({"x: T[*batch, n]": "x: T[*batch, rows, n]"}, ["narrower_shape"]),
        ({"int32[n + 1]": "int64[n + 1]"}, ["changed_output"]),
        ({"int32[n + 1]": "I[n + 1]"}, ["changed_output"]),
        ({"int32[n + 1]": "int32[n]"}, ["changed_output"]),
        ({"y: T[*batch, size]": "y: T[size, *batch]"}, ["changed_output"]),
        ({"require:\n": "require:\n  even: n % 2 == 0\n"}, ["new_condition"]),
        ({"0 < size": "1 < size"}, ["new_condition"]),
        ({"size <= n": "size < n"}, ["new_condition"]),
        ({" or step == 1": ""}, ["new_condition"]),
        ({STEP: STEP + "  pad: {type: int, default: 0}\n", "<= n": "<= n and pad > 0"}, ["new_condition"]),
        ({"doc: Pools.": "stateful: true"}, ["changed_state"]),
        ({MODE: "", "scale:": "gain:"}, ["removed_attr", "renamed_port"]),
    ],
)
def test_breaking_change(edits, codes):
    assert changes(SPEC, edits) == codes
    assert changes(SPEC, edits | {"op: Pool": "op: Pool\nversion: 2"}) == []


@pytest.mark.parametrize(
    "edits",
    [
        {"Pools.": "Pools rows.", "size: I": "size: {type: I, doc: How many.}"},
        {"batch": "rows", ", n]": ", m]", "[n": "[m", "<= n": "<= m", "d > 0 for d": "e > 0 for e"},
        {"batch": "@", ", n]": ", batch]", "[n": "[batch", "<= n": "<= batch", "@": "n"},
        {"T": "Real", "NumberRealype": "NumberType", "  I:": "  Size:", "size: I": "size: Size"},
        {"[float32, float64]": "[DT_DOUBLE, float16, DT_FLOAT]"},
        {"scale: T[n] | T": "scale: FloatingDataType[...]"},
        {"T[n] | T": "T | T[n] | T[*batch, n]"},
        {"[_, _]": "[rows, columns]"},
        {"[_, _]": "[..., _]"},
        {"int32[n + 1]": "int32[_]"},
        {LAST_INPUT: LAST_INPUT + "  bias: {type: T, optional: true}\n", "<= n": "<= n and (bias == null or bias < n)"},
        {STEP: STEP + "  pad: {type: int, default: 0}\n", "require:\n": "require:\n  padded: pad >= 0\n"},
        {STEP: STEP + "  counter: {type: dtype, default: int32}\n", "int32[n": "counter[n"},
        {MODE: "", STEP: STEP + MODE},
        {"[sum, max]": "[max, min, sum]"},
        {"type: int, default: 1": "type: float, default: 1.0"},
        {"0 < size <= n": "n >= size and size > 0"},
        {"0 < size": "0 <= size"},
        {"0 < size": "-3 < size"},
        {"step == 1": "1 == step or step == 2"},
        {"  sized: 0 < size <= n\n": ""},
    ],
)
def test_harmless_change(edits):
    assert changes(SPEC, edits) == []


@pytest.mark.parametrize(
    ("edits", "codes"),
    [
        ({"twice": "double", "x * by": "by * x", "elementwise: true": "sliced: [x]", "1e-5": "1e-4"}, []),
        ({"2 * n": "3 * n"}, ["new_condition"]),
        ({"default: 2": "default: 3"}, ["changed_default"]),
    ],
)
def test_local_names_bodies_traits_and_defaults(edits, codes):
    old = """
        op: Scale
        inputs: {x: "float32[n]", by: {type: float32, default: 2}}
        let: {twice: 2 * n}
        outputs: {y: "float32[n]"}
        require: {small: twice < 100}
        traits: {elementwise: true}
        tolerance: 1e-5
        body: {y: x * by}
    """
    assert changes(old, edits) == codes


def test_one_dtype_may_become_a_type_variable():
    old = "op: A\ntypes:\ninputs: {x: float32, z: float32}\noutputs: {y: float32}\n"
    assert changes(old, {"float32": "T", "types:": "types: {T: [float64, float32]}"}) == []


def test_a_spec_does_not_break_itself():
    for file in built_in_files().values():
        assert changes(file.read_text(), {}) == [], file


@pytest.mark.parametrize(
    ("edits", "codes"),
    [
        ({"x * by": "x * Normal(by)"}, ["new_required_input"]),
        ({"[y, z]": "[y]"}, ["removed_port"]),
        ({"default: 2": "default: 3"}, ["changed_default"]),
        ({", default: 2": ""}, ["new_required_input"]),
        ({"float32[n]": "float32[3]"}, ["narrower_shape"]),
        ({"[y, z]": "[y]\nversion: 2"}, []),
        ({"[y, z]": "[x, z, y]"}, []),
        ({"[y, z]": "{y: 'float32[n]', z: }"}, []),
        ({"default: 2": "default: 2.0", "x * by": "by * x", "[n]": "[size]"}, []),
    ],
)
def test_graph_signatures(edits, codes):
    assert changes(GRAPH, edits) == codes


def git(*arguments):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *settings, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(write, monkeypatch, no_child):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)  # Under a git hook, these would point at the real repository.
    write("specs/Pool.yaml", SPEC)
    write("specs/plain é.yaml", "op: Plain\n")
    write("specs/scaled.yaml", GRAPH)
    write("unchecked/Other.yaml", "op: Other\n")
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "First")


def test_changes_are_found_in_the_working_tree_and_in_commits(repository, findings, write):
    assert findings("specs", "--against", "HEAD") == []
    write("specs/Pool.yaml", SPEC.replace("default: sum", "default: max"))
    git("commit", "--quiet", "--all", "--message", "Second")
    for name in ("specs/plain é.yaml", "specs/scaled.yaml", "unchecked/Other.yaml"):
        Path(name).unlink()
    assert findings("specs", "--against", "HEAD~") == [
        ("specs/Pool.yaml", 12, "changed_default"),
        ("specs/plain é.yaml", 1, "removed_op"),
        ("specs/scaled.yaml", 1, "removed_graph"),
    ]


def test_a_moved_file_is_followed(repository, findings, write, monkeypatch):
    Path("specs").rename("ops")
    assert findings(".", "--against", "HEAD") == []
    write("ops/Pool.yaml", SPEC.replace("default: sum", "default: max"))
    monkeypatch.chdir("ops")
    assert findings("Pool.yaml", "--against", "HEAD") == [("Pool.yaml", 12, "changed_default")]


def test_a_graph_is_known_by_its_file(repository, findings, write):
    write("specs/scaled.yaml", GRAPH.replace("scaled", "times").replace("default: 2", "default: 3"))
    assert findings("specs", "--against", "HEAD") == [("specs/scaled.yaml", 4, "changed_default")]


def test_a_git_hooks_environment_changes_nothing(repository, findings, write, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(Path(".git").resolve()))
    write("specs/Pool.yaml", SPEC.replace("default: sum", "default: max"))
    assert findings("specs", "--against", "HEAD") == [("specs/Pool.yaml", 12, "changed_default")]


def test_an_op_that_moved_out_of_the_paths_is_not_removed(repository, findings):
    Path("specs/Pool.yaml").rename("unchecked/Pool.yaml")
    assert findings("specs", "--against", "HEAD") == []


def test_a_namesake_elsewhere_is_another_op(repository, findings, write):
    write("new/Pool.yaml", "op: Pool\n")
    write("specs/Pool.yaml", SPEC + "# Edited.\n")
    assert findings("new", "--against", "HEAD") == []


@pytest.mark.parametrize(("text", "code"), [("op: Pool\nbogus: 1\n", "unknown_key"), ("op: [\n", "yaml_syntax")])
def test_a_faulty_spec_is_not_also_removed(repository, findings, write, text, code):
    write("specs/Pool.yaml", text)
    assert findings("specs", "--against", "HEAD") == [("specs/Pool.yaml", 2, code)]


def test_a_removal_can_be_accepted(repository, findings, write):
    Path("specs/Pool.yaml").unlink()
    write("specs/removed.yaml", "- Other\n")
    assert findings("specs", "--against", "HEAD") == [("specs/Pool.yaml", 1, "removed_op")]
    write("removed.yaml", "Pool: Use Mean.\n")
    assert findings("specs", "--against", "HEAD") == []


def test_a_folder_that_has_gone_is_compared_too(repository, findings):
    git("rm", "-r", "unchecked")
    assert ("unchecked/Other.yaml", 1, "removed_op") in findings("unchecked", "--against", "HEAD")


def test_before_the_first_commit_nothing_can_break(repository, findings):
    git("checkout", "--orphan", "fresh")
    assert findings("specs", "--against", "HEAD") == []


@pytest.mark.parametrize("path", [".", "inner/specs"])
def test_a_submodule_is_compared_with_the_commit_that_the_ref_records(repository, findings, write, path):
    write("inner/specs/Kept.yaml", "op: Kept\n")
    write("inner/specs/Lost.yaml", "op: Lost\n")
    for command in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git("-C", "inner", *command)
    git("submodule", "add", "./inner", "inner")
    git("commit", "-m", "Second")
    git("-C", "inner", "rm", "specs/Lost.yaml")
    git("-C", "inner", "commit", "-m", "Second")
    assert findings(path, "--against", "HEAD") == [("inner/specs/Lost.yaml", 1, "removed_op")]


def test_a_partial_clone_fetches_only_the_specs(repository, findings, write, folder, monkeypatch):
    for text, default in (("old", "sum"), ("new", "max")):
        write("large.bin", text)
        write("specs/Pool.yaml", SPEC.replace("default: sum", f"default: {default}"))
        git("add", ".")
        git("commit", "-m", text)
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", folder.as_uri(), "clone")
    monkeypatch.chdir("clone")
    assert findings("specs", "--against", "HEAD^1") == [("specs/Pool.yaml", 12, "changed_default")]
    assert git("rev-list", "--objects", "--missing=print", "HEAD").count("\n?") == 1


HEADER = """\
REG_OP(Pick)
    .INPUT(x, TensorType({DT_FLOAT, DT_INT8}))
    .ATTR(first, Int, 0)
    .ATTR(second, Int, 0)
    .OP_END_FACTORY_REG(Pick)
REG_OP(Stays).OP_END_FACTORY_REG(Stays)
"""


@pytest.fixture
def imported(repository, write, cli):
    def imported(header):
        assert cli("import", write("ops.h", header), "-o", "ge").status == 0

    imported(HEADER)
    git("add", ".")
    git("commit", "-m", "Import")
    return imported


@pytest.mark.parametrize(
    ("header", "found"),
    [
        (HEADER.replace(", DT_INT8", ""), [("ops.h", 2, "removed_dtype")]),
        (
            HEADER.replace("first", "@").replace("second", "first").replace("@", "second"),
            [("ops.h", 3, "reordered_attr")],
        ),
        (HEADER.replace("    .INPUT", ".ATTR(new, Int, 0).INPUT"), [("ops.h", 2, "reordered_attr")]),
        (HEADER.replace("    .OP_END", ".ATTR(new, Int, 0).OP_END"), []),
        (HEADER.replace("Pick", "Choose"), [("ops.h", 1, "removed_op")]),
    ],
)
def test_changes_to_a_header_are_found_at_its_line(imported, findings, write, header, found):
    write("ops.h", header)
    assert [code for *_, code in findings("ge", "--against", "HEAD")] == ["stale_spec"]
    imported(header)
    assert findings("ge", "--against", "HEAD") == found


def test_a_header_may_be_absent_but_not_removed(imported, findings):
    Path("ops.h").unlink()
    assert findings("ge") == []
    assert [code for *_, code in findings("ge", "--against", "HEAD")] == ["stale_spec"] * 2


@pytest.mark.parametrize("ref", ["nowhere", "--output=stray", ""])
def test_an_unknown_ref_is_an_error(repository, cli, ref):
    status, out, err = cli("validate", "specs", f"--against={ref}")
    assert (status, out) == (1, "")
    assert f"has no commit {ref};" in err
    assert not Path("stray").exists()


def test_a_folder_outside_git_is_an_error(cli, write, folder, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))
    status, _, err = cli("validate", write("a.yaml", SPEC), "--against", "HEAD")
    assert status == 1
    assert "cannot use the git repository" in err
