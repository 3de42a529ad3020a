"""Libraries combine, namespaces keep them apart, and an installed pack is found by its name."""

import pickle
import sys

import numpy as np
import pytest

import graphop
from graphop.api.packs import load_pack
from graphop.tools.cli import main

PORTS = "inputs: {x: float32}\noutputs: {y: float32}\n"
PACK = """
import pathlib, graphop
library = graphop.Library(pathlib.Path(__file__).parent / "specs")
@library.kernel("Neg")
def neg(x): return x + 100
"""


def graph(expression, library=None):
    return graphop.loads(
        f"graph: v1.2\ninputs: {{x: float32}}\nnodes:\n  y: {expression}\noutputs: [y]", library=library
    )


@pytest.fixture
def specs(tmp_path):
    """Its Neg is not the built-in's."""
    (folder := tmp_path / "specs").mkdir()
    (folder / "Neg.yaml").write_text(f"op: Neg\n{PORTS}examples: [{{given: {{x: 1}}, expect: {{y: 101}}}}]")
    (folder / "Both.yaml").write_text(f"op: Both\n{PORTS}body:\n  y: Neg(x) + Abs(x)")
    return folder


@pytest.fixture
def install(specs, tmp_path, monkeypatch):
    def install(target="acme_ops:library", source=PACK, distribution="acme"):
        (tmp_path / "acme_ops.py").write_text(source)
        (info := tmp_path / f"{distribution}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[graphop.packs]\nacme = {target}\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    load_pack.cache_clear()
    sys.modules.pop("acme_ops", None)


def test_a_namespace_shadows_nothing_and_its_bodies_stay_inside_it(specs, tmp_path):
    one, other = (graphop.Library(specs, namespace=name) for name in ("one", "other"))
    one.kernel("Neg")(lambda x: x + 100)
    other.kernel("other.Neg")(lambda x: x + 2000)
    (tmp_path / "Abs.yaml").write_text(f"op: Abs\n{PORTS}body: {{y: x * 0}}")
    library = graphop.Library(one, other, tmp_path / "Abs.yaml")
    assert graph("[Neg(x), one.Neg(x), one.Both(x), other.Both(x), Abs(x)]", library)(x=1)["y"].tolist() == [
        -1,
        101,
        102,
        2002,
        0,
    ]
    assert (library.ops.one.Neg()(1), library.ops.Neg()(1)) == (101, -1)
    assert dir(library.ops.one) == ["Both", "Neg"] and "one" in dir(library.ops)
    for wrong, hint in (("one.Boht(x)", "one.Both"), ("Both(x)", "one.Both")):
        with pytest.raises(graphop.GraphError, match=f"did you mean {hint}"):
            graph(wrong, library)


def test_libraries_combine_unless_they_clash(specs, tmp_path):
    one, other = graphop.Library(specs), graphop.Library(specs)
    one.kernel("Neg")(lambda x: x + 100)
    assert graphop.Library(one, other, one).ops.Both()(1) == 102
    assert graphop.Library(one, namespace="inner").ops.inner.Both()(1) == 102
    other.kernel("Neg")(np.negative)
    (tmp_path / "Neg.yaml").write_text("op: Neg")
    for second, code in ((other, "duplicate_kernel"), (graphop.Library(tmp_path / "Neg.yaml"), "duplicate_op")):
        with pytest.raises(graphop.SpecError) as caught:
            graphop.Library(one, second)
        assert caught.value.code == code


@pytest.mark.parametrize("namespace", ["", "a.b", "if", "graphop", "Sum", 3])
def test_a_namespace_must_be_a_free_name(specs, namespace):
    with pytest.raises(graphop.SpecError, match="cannot be a namespace"):
        graphop.Library(specs, namespace=namespace)


@pytest.mark.parametrize("target", ["acme_ops:library", "acme_ops"])
def test_a_pack_is_imported_when_it_is_first_named(install, target):
    install(target)
    assert graph("Neg(x)")(x=1)["y"] == -1 and not hasattr(graphop.ops, "absent")
    assert "acme_ops" not in sys.modules
    loaded = graph("acme.Both(x)")
    assert loaded(x=1)["y"] == pickle.loads(pickle.dumps(loaded))(x=1)["y"] == 102
    assert pickle.loads(pickle.dumps(graphop.Library().ops.acme.Neg()))(1) == 101


def test_a_module_that_is_no_pack_is_not_imported(install):
    install()
    with pytest.raises(graphop.GraphError, match="unknown_op"):
        graph("acme_ops.Neg(x)")
    assert "acme_ops" not in sys.modules


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("library = 3", "must be a graphop.Library"),
        (PACK.replace('"specs"', '"specs", namespace="else_"'), "no op in the namespace acme"),
    ],
)
def test_a_broken_pack_is_named(install, source, says):
    install(source=source)
    with pytest.raises(graphop.GraphopError, match=says) as caught:
        graph("acme.Neg(x)")
    assert caught.value.code == "bad_pack"


def test_two_packs_cannot_share_a_name(install):
    install()
    install("other:library", distribution="rival")
    with pytest.raises(graphop.GraphopError, match="acme and rival"):
        graph("acme.Neg(x)")


@pytest.mark.parametrize(
    ("command", "shows"),
    [
        ("validate acme", "Checked 2 specs and 0 graphs, and ran 1 example. No problems"),
        ("ops", "lists: acme"),
        ("ops --specs acme", "acme:\n  acme.Both"),
        ("ops acme.Both", "float32"),
        ("docs --specs acme", "[acme.Neg](#acmeneg)"),
        ("export acme", "REG_OP(Both)"),
        ("export acme.Neg", "REG_OP(Neg)"),
    ],
)
def test_commands_take_packs(install, capfd, command, shows):
    install()
    assert main(command.split()) == 0
    assert shows in capfd.readouterr().out
