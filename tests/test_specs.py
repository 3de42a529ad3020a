"""What the spec reader accepts, and what it finds in a faulty spec."""

import math
import pickle

import pytest

import graphop
from graphop.spec.reader import read_specs


def findings(text):
    found = []
    read_specs(text, "a.yaml", found)
    return sorted(found, key=lambda each: each.location)


def spec_of(text):
    found = []
    specs = read_specs(text, "a.yaml", found)
    assert found == []
    return specs[0]


# The rest of a spec after its `op` line, with @ where the one finding must point; its code; part of its fix.
FAULTS = [
    ("@input: {}", "unknown_key", "did you mean inputs?"),
    ("inputs: {x: {type: int32, @optinal: true}}", "unknown_key", "did you mean optional?"),
    ("outputs: {y: {type: int32, @optional: true}}", "unknown_key", "type, doc, dynamic or count"),
    ("inputs:\n  x: int32\n  @x: int64", "duplicate_key", "line 3"),
    ("inputs: {@x: {doc: A.}}", "missing_key", "add `type:`"),
    ("inputs: @[x, y]", "wrong_type", "a mapping"),
    ("inputs:\n  @x:", "wrong_type", "text"),
    ("inputs: {x: {type: int32, optional: @yes}}", "wrong_type", "true or false"),
    ("version: @0", "wrong_type", "from 1"),
    ("graphop: @2", "wrong_type", "the format"),
    ("inputs: {@my-x: int32}", "bad_name", "letters, digits"),
    ("inputs:\n@\tx: int32", "yaml_syntax", "tabs"),
    ("@doc:\N{NO-BREAK SPACE}Adds.", "yaml_syntax", "no-break space"),
    ("inputs: {x: int32@[n]}", "yaml_syntax", "quote"),
    ("inputs: {x: @“int32”}", "bad_expression", "typographic quote"),
    ("inputs: {x: @flaot32}", "unknown_dtype", "did you mean float32?"),
    ("inputs: {x: @Float32}", "unknown_dtype", "did you mean float32?"),
    ("inputs: {x: @double}", "unknown_dtype", "did you mean float64?"),
    ("inputs: {x: @DT_FLAOT}", "unknown_dtype", "did you mean DT_FLOAT?"),
    ("types: {T: [int32, @flot]}\ninputs: {x: T}", "unknown_dtype", "did you mean float32?"),
    ("types: {T: {dtypes: int32, default: @in32}}\ninputs: {x: T}", "unknown_dtype", "did you mean int32?"),
    ("types: {T: {dtypes: int32, default: @int8}}\ninputs: {x: T}", "bad_default", "use int32"),
    ("types: {@T: []}\ninputs: {x: T}", "bad_type", "list some"),
    ("types: {@int32: [int64]}", "bad_name", "rename"),
    ("inputs: {x: @T}", "unbound_type_variable", "add it under `types`"),
    ("types: {Index: int32}\ninputs: {x: @Indx, z: Index}", "unbound_type_variable", "did you mean Index?"),
    ("types: {@T: [int32, int64]}\noutputs: {y: T}", "unbound_type_variable", "a dtype attr named T"),
    ("types: {@T: {promote: [A]}}\noutputs: {y: T}", "unbound_type_variable", ""),
    ("types: {@T: [int32]}", "unused_type_variable", "remove it"),
    ("types: {T: int32}\ninputs: {x: @T | int64}", "bad_type", "the same variable"),
    ("inputs:\n  x: @int32(3)", "bad_type", "T[batch, _]"),
    ("inputs:\n  x: @int32[?, 3]", "bad_expression", "T[batch, _]"),
    ("inputs:\n  x: @int32[-1]", "bad_type", "_ for any size"),
    ("inputs:\n  x: @int32[None]", "bad_type", "_ for any size"),
    ("inputs:\n  x: @int32[*a, *b]", "bad_type", "bind all but one"),
    ("inputs:\n  x: @int32[x]", "duplicate_name", "rename the dimension"),
    ("types: {T: int32}\ninputs:\n  x: @T[T]", "duplicate_name", "rename the dimension"),
    ("inputs:\n  x: int32[rows]\noutputs:\n  y: @int32[row]", "unbound_dimension", "did you mean rows?"),
    ("inputs:\n  x: @int32[n + 1]", "unbound_dimension", "an input's dimension"),
    ("attrs: {a: @str}", "bad_type", "did you mean string?"),
    ("attrs: {a: {type: int, default: @1.5}}", "bad_default", "a whole number"),
    ("attrs: {a: {type: int, default: @true}}", "bad_default", "a whole number"),
    ("attrs: {a: {type: bool, default: @yes}}", "bad_default", "true or false"),
    ("attrs: {a: {type: string, default: @5}}", "bad_default", "quotes"),
    ("attrs: {a: {type: 'list[int]', default: @1}}", "bad_default", "[ ]"),
    ("attrs: {a: {type: string, default: @sun, choices: [sum, max]}}", "bad_default", "did you mean sum?"),
    ("attrs: {a: {type: dtype, default: @bool, choices: [IndexNumberType]}}", "bad_default", "int32 or int64"),
    ("attrs: {a: {type: int, choices: [1, @two]}}", "bad_choice", "a whole number"),
    ("inputs: {ids: int32}\ntraits: {segments: @[ids]}", "bad_value", "the ids, and then the items"),
    ("inputs: {size: int32}\nrequire: {a: 0 < @sise}", "unknown_name", "did you mean size?"),
    ("inputs: {x: int32}\nrequire: {a: @lenn(x)}", "unknown_function", "did you mean len?"),
    ("inputs: {x: int32}\nrequire:\n  a: @len(x, x)", "bad_expression", ""),
    ("inputs: {x: int32}\nrequire: {a: @x.ndim == 0}", "bad_expression", "ndim(x)"),
    ("require: {a: @__import__('os')}", "unknown_function", ""),
    ("require: {a: '@lambda: 1'}", "bad_expression", "use numbers"),
    ("examples: [@{given: {}}]", "bad_example", "exactly one"),
    ("inputs: {size: int32}\nexamples: [@{given: {sise: 1}, fails: a}]", "bad_example", "did you mean size?"),
    ("examples: [{expect: {}, tolerance: @-1}]", "wrong_type", "from 0"),
]


@pytest.mark.parametrize(("rest", "code", "fix"), FAULTS, ids=[rest for rest, _, _ in FAULTS])
def test_fault_gives_one_finding(rest, code, fix):
    lines = f"op: A\n{rest}".partition("@")[0].split("\n")
    (found,) = findings(f"op: A\n{rest.replace('@', '')}\n")
    assert (found.code, *found.location) == (code, "a.yaml", len(lines), len(lines[-1]) + 1)
    assert fix in found.fix


def test_one_fault_hides_no_other_and_causes_none():
    text = """
op: my-op
colour: red
types:
  T: [int32, flot32]
  Unused: [int32]
  Other: [int32, int64]
inputs:
  x: flaot32[n]
  z: Other[k, ?]
  w: T
attrs:
  size: integer
outputs:
  y: Other[n, k, size, m]
examples:
  - {given: {x: 1, size: 2}, fails: a}
"""
    assert [(each.location.line, each.code) for each in findings(text)] == [
        (2, "wrong_type"),
        (3, "unknown_key"),
        (5, "unknown_dtype"),
        (6, "unused_type_variable"),
        (9, "unknown_dtype"),
        (10, "bad_expression"),
        (13, "bad_type"),
        (15, "unbound_dimension"),
    ]


def test_a_misspelt_section_causes_no_other_finding():
    text = "op: A\ntypes: {T: [int32, int64]}\ninput: {x: 'T[n]'}\noutputs: {y: 'T[n]'}\nrequire: {a: ndim(x) > 0}\n"
    assert [each.code for each in findings(text)] == ["unknown_key"]


PLAIN = "op: A\ninputs:\n  é: &port {type: 'float32[n]', optional: true}\n  y: {<<: *port, optional: false}\n"


@pytest.mark.parametrize(
    "source",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
        f"# A comment.\n---\ngraphop: 1\n{PLAIN}---\n",
    ],
)
def test_a_spec_reads_the_same_however_it_is_saved(source):
    ports = [(name, port.type, port.optional) for name, port in spec_of(source).inputs.items()]
    assert ports == [("é", "float32[n]", True), ("y", "float32[n]", False)]


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        ("string", "no", "no"),
        ("float", "1e-5", 1e-5),
        ("float", "2", 2.0),
        ("float", "-inf", -math.inf),
        ("float", ".inf", math.inf),
        ("dtype", "DT_BF16", "bfloat16"),
        ("int", "null", None),
        ("list[list[int]]", "[[1], []]", ((1,), ())),
    ],
)
def test_defaults(kind, written, value):
    attr = spec_of(f"op: A\nattrs:\n  a:\n    type: {kind}\n    default: {written}\n").attrs["a"]
    assert (attr.required, attr.default, type(attr.default)) == (False, value, type(value))


def test_the_error_carries_every_finding(tmp_path):
    (tmp_path / "a.yaml").write_text("op: A\ninputs: {x: flaot32}\n---\nop: B\n")
    (tmp_path / "b.yaml").write_text("op: B\n")
    with pytest.raises(graphop.SpecError) as caught:
        graphop.Library(tmp_path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert [each.code for each in error.diagnostics] == ["unknown_dtype", "duplicate_op"]
    assert error.code == "unknown_dtype"
    assert str(error).startswith(f"{tmp_path / 'a.yaml'}:2:13: ")
