"""Specs and graphs mean the same however an editor saves them, or else the error names the cause."""

import math

import pytest
from graph_text import assert_is, build

import graphop

GRAPH = """\
graph: café
doc: >
  Scales and
  sums.
inputs:
  durée: float32[n]
nodes:
  scaled: durée * 0.5
  y: >-
    Sum(scaled,
    axis=0)
outputs: [y]
"""
SPEC = """\
op: Café
doc: >
  Scales and
  sums.
inputs:
  durée: float32[n]
attrs:
  scale: {type: float, default: 5e-1}
outputs:
  y: float32
require:
  not_empty: n > 0
"""
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("]\n", "] \t\n").encode(),
    "indented": lambda text: ("  " + text.replace("\n", "\n  ")).encode(),
    "comment first": lambda text: f"# A note.\n\n{text}".encode(),
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "trailing marker": lambda text: f"# A note.\n---\n{text}---\n# The end.\n".encode(),
    "tab after colon": lambda text: text.replace(": float", ":\tfloat").encode(),
    "some accents decomposed": lambda text: text.replace("durée:", "dure\u0301e:").encode(),
    "all accents decomposed": lambda text: text.replace("é", "e\u0301").encode(),
}
SPOILED = {
    "tab": (lambda text: text.replace("  durée:", "\tdurée:").encode(), "tabs"),
    "latin-1": (lambda text: text.encode("latin-1"), "UTF-8"),
    "utf-16 unmarked": (lambda text: text.encode("utf-16-le"), "UTF-8"),
    "utf-32": (lambda text: text.encode("utf-32"), "UTF-8"),
    "quotes": (lambda text: text.replace("float32[n]", "\u201cfloat32[n]\u201d").encode(), "typographic quote"),
    "no-break indent": (lambda text: text.replace("  durée:", "\xa0\xa0durée:").encode(), "no-break space"),
    "no-break space": (lambda text: text.replace("durée: ", "durée:\xa0").encode(), "no-break space"),
    "no-break first": (lambda text: text.replace(": ", ":\xa0", 1).encode(), "on line 1, .*no-break space"),
    "fence": (lambda text: f"```yaml\n{text}```".encode(), "Markdown fence"),
    "no space": (lambda text: text.replace("durée: ", "durée:").encode(), "space after"),
    "capital key": (lambda text: text.replace("inputs:", "Inputs:").encode(), "did you mean inputs"),
    "capital dtype": (lambda text: text.replace("float32[n]", "Float32[n]").encode(), "did you mean float32"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_means_the_same_however_it_is_saved(way, tmp_path):
    (tmp_path / "op.yaml").write_bytes(SAVED[way](SPEC))
    spec = graphop.Library(tmp_path).specs["Café"]
    assert (spec.doc, list(spec.inputs), spec.attrs["scale"].default) == ("Scales and sums.", ["durée"], 0.5)
    graph = graphop.loads(SAVED[way](GRAPH))
    assert graph.spec.doc == "Scales and sums."
    assert_is(graph(durée=[1, 2])["y"], "float32", 1.5)


@pytest.mark.parametrize("way", SPOILED)
def test_a_spoiled_file_names_the_cause(way, tmp_path):
    spoil, cause = SPOILED[way]
    (tmp_path / "op.yaml").write_bytes(spoil(SPEC))
    with pytest.raises(graphop.SpecError, match=cause):
        graphop.Library(tmp_path / "op.yaml")
    with pytest.raises(graphop.GraphError, match=cause):
        graphop.loads(spoil(GRAPH))


@pytest.mark.parametrize(
    ("written", "value"),
    {"1e3": 1e3, "1E+3": 1e3, "+1.": 1, ".5": 0.5, "1_000": 1000, "0x10": 16, "0b10": 2, "-inf": -math.inf}.items(),
)
@pytest.mark.parametrize("form", ["{}", "[{}]", "float64({})", "Sum([{}, 0])"])
def test_a_number_is_spelt_the_same_everywhere(written, value, form):
    assert build(nodes=f"y: {form.format(written)}")()["y"].item() == value


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("1,5", "comma"),
        ("1,000", "comma"),
        ("x * 0,5", "comma"),
        ("1 000", "cannot read"),
        ("x * 010", "leading zeros"),
        ("5%", "cannot read"),
        ("\u22121", "minus sign"),
        ("x \u00d7 2", "multiplication sign"),
        ("x ^ 2", r"\*\*"),
        ("x * -.inf", "without a dot"),
        ("(x + 1), 5", "comma"),
        ("|\n  x  # the start\n  + 1", "comment"),
        (">\n  x  # the start\n  + 1", "comment"),
        ("NaN", "did you mean nan"),
        ("Cast(x, DstT=\u2018int32\u2019)", "typographic quote"),
    ],
)
def test_a_doubtful_number_or_sign_is_refused(written, cause):
    with pytest.raises(graphop.GraphError, match=cause):
        build("x: float32", f"y: {written}")
