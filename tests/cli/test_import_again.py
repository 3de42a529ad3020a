"""Headers are the source: what a later `graphop import` changes, keeps and removes."""

import hashlib
from pathlib import Path

import pytest

import graphop

HEADER = """\
/** @brief Scales.
* @par Inputs:
* @li x: What to scale. */
REG_OP(Scale)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE}))
    .ATTR(by, Float, 2)
    .ATTR(mode, String, "plain")
    .OP_END_FACTORY_REG(Scale)
"""
OTHER = "REG_OP(Other).OP_END_FACTORY_REG(Other)\n"
ADDED = """\
version: 2
# Why it must be so.
require:
  positive: by > 0  # Not 0.
examples:
  - {given: {x: [1]}, expect: {y: [2]}}
"""
EDITS = {
    "inputs:": "types:\n  T: [float32, float64]\ninputs:",
    "(float32 | float64)[...]": "T[n]",
    "default: plain}": "default: plain, choices: [plain, fast]}",
}
SPEC = Path("out/Scale.yaml")


@pytest.fixture
def imported(cli, write):
    def imported(header=HEADER, *options, file="inc/ops.h"):
        return cli("import", write(file, header), "-o", "out", *options)

    assert imported(HEADER + OTHER).status == 0
    return imported


def edit(edits=EDITS, added=ADDED):
    text = SPEC.read_text()
    for before, after in edits.items():
        assert before in text
        text = text.replace(before, after)
    SPEC.write_text(text + added)
    return text + added


def names():
    return sorted(file.stem for file in Path("out").iterdir())


def spec():
    return graphop.Library("out").specs["Scale"]


@pytest.mark.parametrize(
    ("header", "place"),
    [
        (HEADER, "out/Other.yaml:1"),
        (HEADER.replace("2)", "3)") + OTHER, "inc/ops.h:4"),
        (HEADER.replace("Scales", "Grows") + OTHER, "inc/ops.h:4"),
        (HEADER + OTHER + OTHER.replace("Other", "New"), "inc/ops.h:11"),
    ],
)
def test_check_finds_what_import_would_change(imported, header, place):
    before = SPEC.read_text()
    assert imported(HEADER + OTHER, "--check").status == 0
    status, _, err = imported(header, "--check")
    assert status == 1 and err.startswith(place) and "stale_spec" in err
    assert (names(), SPEC.read_text()) == (["Other", "Scale"], before)
    assert imported(header).status == imported(header, "--check").status == 0


def test_edits_survive_an_import_untouched(imported):
    text = edit()
    SPEC.write_text(text, newline="\r\n")
    assert imported(HEADER + OTHER, "--check").status == imported().status == 0
    assert SPEC.read_text() == text


def test_edits_survive_changes_to_the_header(imported):
    edit()
    header = HEADER.replace("DT_DOUBLE", "DT_DOUBLE, DT_FLOAT16").replace('"plain"', '"fast"')
    header = header.replace("    .OUTPUT", ".OPTIONAL_INPUT(bias, DT_FLOAT).OUTPUT").replace("What to scale", "Values")
    assert imported(header).status == imported(header, "--check").status == 0
    assert SPEC.read_text().endswith(ADDED)
    assert [(port.type, port.doc) for port in spec().inputs.values()] == [("T[n]", "Values."), ("float32[...]", "")]
    assert spec().outputs["y"].dtypes == ("float32", "float64", "float16")
    assert (spec().attrs["mode"].default, spec().attrs["mode"].choices) == ("fast", ("plain", "fast"))


def test_a_port_leaves_a_tie_that_no_longer_holds_and_keeps_its_shape(imported):
    edit()
    assert imported(HEADER.replace("y, TensorType({DT_FLOAT, DT_DOUBLE", "y, TensorType({DT_INT8")).status == 0
    assert (spec().inputs["x"].type, spec().outputs["y"].type) == ("T[n]", "int8[n]")


def test_attrs_follow_the_header_in_order_and_number(imported):
    edit()
    assert (
        imported(HEADER.replace('.ATTR(mode, String, "plain")', "").replace(".INPUT", ".ATTR(a, Int, 1).INPUT")).status
        == 0
    )
    assert list(spec().attrs) == ["a", "by"]


def test_a_doc_that_both_have_changed_stays_with_a_warning(imported):
    edit({"Scales.": "Mine."})
    status, _, err = imported(HEADER.replace("Scales", "Theirs"))
    assert (status, spec().doc) == (0, "Mine.") and "kept your doc" in err


@pytest.mark.parametrize(
    ("edits", "header", "says"),
    [
        ({"default: 2.0": "default: 3.0"}, HEADER, "by is not as inc/ops.h:7"),
        ({"float64)": "int8)"}, HEADER, "x is not as"),
        ({"attrs:": "attrs:\n  more: int"}, HEADER, "its attrs are not the header's"),
        ({}, HEADER.replace("by,", "factor,"), "nothing binds the name by"),
        ({"attrs:": "attrs: ["}, HEADER, "edited_spec"),
    ],
)
def test_an_edit_that_cannot_stand_is_reported_and_kept(imported, edits, header, says):
    text = edit(edits)
    status, _, err = imported(header)
    assert (status, SPEC.read_text()) == (1, text) and says in err
    assert imported(header, "--force").status == 0
    assert spec().version == 1


def test_the_spec_of_an_op_that_has_gone_is_removed_unless_it_was_edited(imported):
    edit()
    status, out, err = imported("")
    assert (status, names()) == (1, ["Scale"])
    assert "Removed out/Other.yaml" in out and "out/Scale.yaml" in err
    assert (imported("", "--force").status, names()) == (0, [])


def test_nothing_is_removed_for_a_header_that_is_faulty_or_was_not_read(imported, cli, write):
    write("out/Own.yaml", "op: Own\n")
    assert imported(HEADER + OTHER.replace(".OP", ".BOGUS().OP")).status == 1
    assert imported(OTHER.replace("Other", "More"), file="inc/more.h").status == 0
    assert names() == ["More", "Other", "Own", "Scale"]
    Path("inc/ops.h").unlink()
    assert cli("import", "inc/more.h", "-o", "out").status == 0
    assert names() == ["More", "Own"]


def test_a_new_release_of_a_header_takes_the_place_of_the_old(imported):
    assert imported(HEADER, file="release/ops.h").status == 0
    assert names() == ["Scale"]


def test_the_first_versions_files_are_taken_over(imported):
    text = SPEC.read_text().split("\n", 2)[2]
    checksum = hashlib.sha256(text.encode()).hexdigest()[:12]
    stamp = f"# Imported from REG_OP. `graphop import` will not overwrite your edits (checksum {checksum}).\n"
    SPEC.write_text(stamp + text + ADDED)
    assert imported(HEADER + OTHER, "--check").status == imported().status == 0
    assert imported(HEADER.replace("2)", "3)")).status == 0
    assert (spec().version, spec().attrs["by"].default) == (2, 3)
