"""Reading headers, and writing them again."""

import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphop
from graphop.base import dtypes, limits
from graphop.spec.reader import read_specs
from graphop.tools.regop.export import write_header
from graphop.tools.regop.reader import read_header
from graphop.tools.regop.round_trip import declared
from graphop.tools.regop.yaml_text import to_yaml

SAMPLE = Path(__file__).with_name("sample.h").read_text(encoding="utf-8")


def read(source):
    findings = []
    ops = read_header(source if isinstance(source, bytes) else source.encode(), "ops.h", findings)
    return {op.spec.name: op for op in ops}, findings


def op(*clauses, name="Op"):
    return "\n".join([f"REG_OP({name})", *(f".{clause}" for clause in clauses), f".OP_END_FACTORY_REG({name})\n"])


def specs_of(text):
    findings = []
    specs = read_specs(text, "spec.yaml", findings)
    assert not findings
    return specs


def exported(specs):
    ops, findings = read(write_header(specs, []))
    assert not findings
    return [each.spec for each in ops.values()]


def assert_survives(imported):
    (saved,) = specs_of(to_yaml(imported.document))
    assert declared(saved) == declared(imported.spec)
    (again,) = exported([saved])
    assert declared(again) == declared(saved)


def test_an_op_becomes_a_readable_spec_with_its_docs():
    ops, findings = read(SAMPLE)
    assert not findings
    assert list(ops) == ["PickRows", "Mix", "_Branch", "Nothing"]
    assert (
        to_yaml(ops["PickRows"].document)
        == """\
op: PickRows
doc: |-
  Picks rows of a table,
  and scales them.

  Inputs:
  - weight: Not a port of this op.

  Constraints:
  - No row may repeat.
inputs:
  table:
    type: (float16 | float32)[...]
    doc: |-
      The rows,
      one for each café.
  rows:
    type: IndexNumberType[...]
    optional: true
    doc: Which to pick.
  lambda:
    type: (RealNumberType | bool)[...]
    dynamic: true
attrs:
  scale:
    type: float
    default: 1.0e-05
    doc: Multiplies each row.
  rows: list[int]
  N: {type: string, default: 'a, b) // c'}
  dtype: {type: dtype, default: int64}
outputs:
  table:
    type: float32[...]
    doc: The same table.
  y:
    type: ALL[...]
    dynamic: true
"""
    )


def test_type_variables_subgraphs_and_line_comments():
    ops, _ = read(SAMPLE)
    assert ops["Mix"].document["types"] == {
        "A": {"dtypes": ["int8", "int32"]},
        "B": {"dtypes": ["FloatingDataType"]},
        "Both": {"promote": ["A", "B"]},
        "Out": {"dtypes": ["int32", "int64"], "open": True},
    }
    branch = ops["_Branch"].spec
    assert {name: graph.dynamic for name, graph in branch.graphs.items()} == {"fallback": False, "branches": True}
    assert (branch.doc, branch.inputs["which"].doc) == ("Runs a branch.", "The branch's number.")
    assert ops["Nothing"].document == {"op": "Nothing"}
    for each in ops.values():
        assert_survives(each)


def test_only_a_datatype_ties_ports():
    both = "TensorType({DT_INT32, DT_INT64})"
    loose = op(f"INPUT(a, {both})", f"INPUT(b, {both})", f"OUTPUT(y, {both})", name="Loose")
    tied = op('INPUT(a, "T")', 'INPUT(b, "T")', 'OUTPUT(y, "T")', f"DATATYPE(T, {both})", name="Tied")
    library = graphop.Library(*(each.spec for each in read(loose + tied)[0].values()))
    for name in ("Loose", "Tied"):
        library.kernel(name)(lambda a, b: b)
    a, b = np.zeros(2, "int32"), np.zeros((1, 3), "int64")
    assert library.ops.Loose()(a, b).dtype == "int64"
    with pytest.raises(graphop.InputError, match="same dtype"):
        library.ops.Tied()(a, b)


def test_outputs_that_share_an_open_variable_must_agree():
    source = op('OUTPUT(y, "T")', 'OUTPUT(z, "T")', "ATTR(second, String, {})", "DATATYPE(T, IndexNumberType)")
    library = graphop.Library(read(source)[0]["Op"].spec)
    library.kernel("Op")(lambda *, second: (np.zeros(1, "int64"), np.zeros(1, second)))
    assert library.ops.Op(second="int64")().z.dtype == "int64"
    with pytest.raises(graphop.SpecError, match="z is int32"):
        library.ops.Op(second="int32")()


@pytest.mark.parametrize(
    ("written", "expected", "warnings"),
    [
        ("ge::TensorType({DT_FLOAT32, DT_BFLOAT16,})", "(float32 | bfloat16)", 0),
        ("TensorType(DT_INT8, DT_DOUBLE)", "(int8 | float64)", 0),
        ("TensorType{(DT_INT8, float16)}", "(int8 | float16)", 0),
        ("TensorType({TensorType::BasicType(), DT_BOOL})", "(BasicType | bool)", 0),
        ("TensorType::({DT_BOOL})", "bool", 0),
        ("BasicType", "BasicType", 0),
        ("TensorType({DT_INT8, DT_BOOL)", "(int8 | bool)", 1),
        ("TensorType({{DT_INT8})", "int8", 1),
        ("TensorType({DT_INT8 DT_BOOL})", "(int8 | bool)", 1),
        ("TensorType({DT_INT8. DT_BOOL})", "(int8 | bool)", 1),
        ("TensorType({DT_INT8\N{FULLWIDTH COMMA}DT_BOOL})", "(int8 | bool)", 1),
        ("TensorType:ALL()", "ALL", 1),
        ("TensorType::REALNUMBERTYPE()", "RealNumberType", 1),
        ("TensorType::IndexNumberTypeT()", "IndexNumberType", 1),
        ("{DI_UINT16, DT_B16, DT_RESOURSE}", "(uint16 | bfloat16 | resource)", 3),
        ("TesnorType({DT_HALF, DT_FP32, BOOL})", "(float16 | float32 | bool)", 4),
        ("ListInt", "int64", 1),
        ("{DT_COMPLEXT64, DT_FLAOT}", "(complex64 | float32)", 2),
    ],
)
def test_type_spellings_and_typos(written, expected, warnings):
    ops, findings = read(op(f"INPUT(x, {written})"))
    assert ops["Op"].spec.inputs["x"].type == f"{expected}[...]"
    assert [(each.code, each.severity, each.location.line) for each in findings] == [
        ("repaired_typo", "warning", 2)
    ] * warnings


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("Int, -1", -1),
        ("Int, 010", 8),
        ("Int, 0x1FUL", 31),
        ("Int, 1'000", 1000),
        ("Int, -7 / 2", -3),
        ("Int, ge::DT_INT64", 9),
        ("Int, -9223372036854775808", -(2**63)),
        ("Bool, 0", False),
        ("Bool, true", True),
        ("Float, 1", 1.0),
        ("Float, 1 / 4", 0.0),
        ("Float, .5F", 0.5),
        ("Float, 1E+20", 1e20),
        ("Float, -INFINITY", -math.inf),
        ("ListFloat, {1.f / 4, 2, -0.1f,}", (0.25, 2.0, -0.1)),
        ("ListInt, ge::UNKNOWN_RANK", (-2,)),
        ("ListInt, ge::UNKNOWN_SHAPE", (-1,)),
        ("ListListInt, {{}, {1}}", ((), (1,))),
        ("ListType, {DT_BOOL, DT_FLOAT}", ("bool", "float32")),
        ("Type, DT_UNDEFINED", None),
        ("Tensor, Tensor()", None),
        ('String, "a" "b"', "ab"),
        (r'String, "\"\\\n\x41\303\251\u00e9??/ */"', '"\\\nAéé??/ */'),
        ('ListString, {"", "1e-5", "no", "null", "0o7", "%s"}', ("", "1e-5", "no", "null", "0o7", "%s")),
    ],
)
def test_defaults(arguments, expected):
    ops, findings = read(op(f"ATTR(a, {arguments})"))
    assert not findings
    assert repr(ops["Op"].spec.attrs["a"].default) == repr(expected)
    assert_survives(ops["Op"])


@pytest.mark.parametrize(
    ("clause", "code", "says"),
    [
        ("INPT(x, DT_FLOAT)", "header_syntax", "did you mean INPUT?"),
        ("INPUT(x)", "header_syntax", "INPUT(name, type)"),
        ("INPUT(x, TensorType({DT_FLOAT})", "header_syntax", "never closed"),
        ("INPUT(x, DT_FLOAT))", "header_syntax", "found ')'"),
        ("INPUT(x, DT_FLOAT);", "header_syntax", "found ';'"),
        ("INPUT(x, DT_FLOAT | DT_INT8)", "header_syntax", "found '|'"),
        ("INPUT(x, TensorType({}))", "bad_type", "no dtypes"),
        ("INPUT(x, DT_INT33)", "unknown_dtype", "did you mean DT_INT32?"),
        ("INPUT(x, DT_UINT4)", "unknown_dtype", "DT_UINT4"),
        ("INPUT(x, DT_UNT8)", "unknown_dtype", "DT_UNT8"),
        ('INPUT(x, "T")', "unbound_type_variable", "not declared"),
        ('INPUT(x, "T[3]")', "header_syntax", "name of a DATATYPE"),
        ("INPUT(x, \N{LEFT DOUBLE QUOTATION MARK}T)", "header_syntax", "typographic quote"),
        ("INPUT(1x, DT_FLOAT)", "bad_name", "1x"),
        ("INPUT(x, DT_INT8).INPUT(x, DT_INT8)", "duplicate_key", "twice"),
        ("INPUT(x, DT_INT8).REQUIRED_ATTR(int8, Type)", "bad_name", "a dtype or a type variable"),
        ("REQUIRED_ATTR(a, Int, 1)", "header_syntax", "REQUIRED_ATTR(name, kind)"),
        ("ATTR(a, Int)", "header_syntax", "ATTR(name, kind, default)"),
        ("ATTR(a, Integer, 1)", "bad_type", "not an attr kind"),
        ("ATTR(a, Int, 1.5)", "bad_default", "not of type int"),
        ("ATTR(a, Int, 99999999999999999999)", "bad_default", "64 bits"),
        ("ATTR(a, Int, 1 / 0)", "bad_default", "cannot work"),
        ("ATTR(a, Int, kLimit)", "bad_default", "kLimit"),
        ("ATTR(a, Float, 1,5)", "header_syntax", "end of the default"),
        ("ATTR(a, ListInt, {1 2})", "header_syntax", "a comma"),
        ("ATTR(a, ListInt, 1)", "bad_default", "list[int]"),
        (r'ATTR(a, String, "\q")', "bad_default", "escapes"),
        ("INPUT(x, DT_INT8) #ifdef WIDE", "header_syntax", "#ifdef"),
    ],
)
def test_what_cannot_be_read_is_an_error_at_its_line(clause, code, says):
    ops, findings = read(op(clause) + op(name="Next"))
    assert list(ops) == ["Next"]
    assert [(each.code, each.severity, each.location.line) for each in findings] == [(code, "error", 2)]
    assert says in str(findings[0])


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("REG_OP(A).INPUT(x, DT_INT8)", "end of the file"),
        ("REG_OP(A).OP_END_FACTORY_REG(B)", "another name"),
        ("REG_OP(../../A).OP_END_FACTORY_REG(../../A)", "one name"),
        ("REGOP(A).OP_END_FACTORY_REG(A)", "is in no REG_OP"),
        ("REG_MY_OP(A).INPUT(x, DT_INT8).OUTPUT(y, DT_INT8).MY_END(A)", "is in no REG_OP"),
        ("#define ADD(x) OP_ADD(x)", "macro declares ops"),
        ("#define UNARY(x) \\\n REG_OP(x).OP_END_FACTORY_REG(x)\nUNARY(A)", "macro declares ops"),
        ("/* " + op(), "never ends"),
        ("#if 0\n" + op(), "#endif"),
    ],
)
def test_no_op_is_skipped_in_silence(source, says):
    ops, (finding,) = read(source)
    assert not ops
    assert finding.severity == "error"
    assert says in str(finding)


def test_custom_ops_and_macros_for_dtypes():
    ops, findings = read(
        "#define REG_CUST_OP(x) REG_OP(Cust##x)\n#define SOME DT_INT8, \\\n DT_FLOAT\n"
        f"{op()}REG_CUST_OP(Mine).INPUT(x, TensorType({{SOME}})).CUST_OP_END_FACTORY_REG(Mine)"
    )
    assert not findings
    assert ops["Mine"].spec.inputs["x"].dtypes == ("int8", "float32")
    assert "Op" in ops


def test_newer_dtypes_have_their_numbers():
    names = ["FLOAT8_E5M2", "FLOAT8_E4M3FN", "FLOAT4_E2M1"]
    ops, _ = read(op(*(f"ATTR({name}, Int, DT_{name})" for name in names)))
    assert [attr.default for attr in ops["Op"].spec.attrs.values()] == [35, 36, 40]


def test_a_list_type_lets_each_tensor_have_its_own_dtype():
    ports = 'DYNAMIC_INPUT(x, "T")', 'DYNAMIC_OUTPUT(y, "T")'
    ops, findings = read(op(*ports, "DATATYPE(T, ListTensorType({DT_INT8, DT_FLOAT}))"))
    assert not findings
    library = graphop.Library(ops["Op"].spec)
    library.kernel("Op")(lambda x: x)
    assert [each.dtype for each in library.ops.Op()([np.int8(1), np.float32(1)])] == [np.int8, np.float32]


@pytest.mark.parametrize(
    "names",
    [
        ("int32", "float32", "float32"),
        ("int64", "float16", "float16"),
        ("int64", "bfloat16", "bfloat16"),
        ("float16", "bfloat16", "float32"),
        ("int8", "uint8", "int16"),
        ("bool", "int8", "int8"),
        ("int64", "complex64", "complex64"),
        ("float64", "complex64", "complex128"),
    ],
)
def test_promotion_is_metadefs(names):
    assert dtypes.promote(list(names[:2])) == dtypes.promote(list(names[1::-1])) == names[2]


def test_export_writes_what_c_plus_plus_takes():
    attrs = "{a: {type: float, default: -.inf}, b: {type: bytes, default: é}}"
    (spec,) = specs_of(f"op: Op\nattrs: {attrs}")
    header = write_header([spec], [])
    assert all(part in header for part in ("#include <cmath>", "(a, Float, -INFINITY)", "(b, Bytes, {195, 169})"))
    assert declared(exported([spec])[0]) == declared(spec)


def test_what_is_not_live_code_declares_nothing():
    ops, findings = read(
        f'#define REG_OP(x) class x\n/* {op()} */ auto text = "REG_OP(Op)"; char quote = \'"\';\n'
        f"#if 0\n#ifdef A\n#else\n{op()}#endif\n{op()}#else\n"
        f"/** Of the dead. */\n// {op().replace(chr(10), '')}\n{op(name='Live')}#endif"
    )
    assert not findings
    assert [each.document for each in ops.values()] == [{"op": "Live"}]


def test_the_old_terminator_and_an_unused_datatype_are_warnings():
    ops, findings = read("REG_OP(Op).DATATYPE(T, DT_INT8).OP_END()")
    assert ops["Op"].document == {"op": "Op"}
    assert [each.severity for each in findings] == ["warning", "warning"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n"])
def test_headers_as_editors_save_them(encoding, line_end):
    ops, findings = read(SAMPLE.replace("    ", "\t").replace("\n", line_end).encode(encoding))
    assert not findings
    assert [each.document for each in ops.values()] == [each.document for each in read(SAMPLE)[0].values()]


def test_bytes_that_are_not_utf8_may_spoil_a_doc_but_never_a_default():
    ops, (finding,) = read(SAMPLE.encode("latin-1"))
    assert (len(ops), finding.code, finding.severity) == (4, "bad_encoding", "warning")
    ops, (finding,) = read(op('ATTR(a, String, "café")').encode("latin-1"))
    assert (ops, finding.code) == ({}, "bad_default")


@pytest.mark.parametrize("piece", ["/* ", '"', " ", "\\", "(", "{", "REG_OP(", "#", "*", "@li ", "9"])
def test_long_runs_do_not_stall_the_reader(piece):
    run = piece * 20_000
    ops, _ = read(f"/** {run} */" + op(name="First") + op(f"ATTR(a, ListInt, {run})") + run)
    assert "First" in ops


def test_too_many_tokens(monkeypatch):
    monkeypatch.setattr(limits, "HEADER_TOKENS", 100)
    _, findings = read(SAMPLE)
    assert findings[0].code == "limit_exceeded"


def test_a_damaged_header_gives_errors_or_specs_that_survive():
    rng = random.Random(0)
    pieces = re.findall(r"\w+|\s+|.", SAMPLE)
    for _ in range(150):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 4)):
            damaged[rng.randrange(len(damaged))] = rng.choice(["", rng.choice(pieces)])
        ops, findings = read("".join(damaged))
        assert len(ops) + len(findings) >= 2
        for each in ops.values():
            assert_survives(each)


HOSTILE = [
    "*/",
    "/*",
    "//",
    "??/",
    "\\",
    "\\n",
    "\n",
    "\r",
    "\0",
    "\u202e",
    "\u2028",
    "&#47;",
    " .",
    "*",
    "é",
    "'",
    '"',
]
HOSTILE += ["@par Outputs:", "@li y: ", "\\file", "Copyright", "#include <x>", op(name="Injected"), "word", " "]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(HOSTILE)).map("".join))
def test_docs_and_strings_stay_text(text):
    doc = "\n".join(filter(None, (line.strip() for line in text.split("\n"))))
    attrs = {"a": {"type": "string", "default": text, "doc": f"{doc}\n\n{doc}" if doc else ""}}
    (spec,) = specs_of(to_yaml({"op": "Op", "doc": doc, "attrs": attrs}))
    header = write_header([spec], [])
    assert header.replace("\n", "").isprintable()
    assert "??" not in header and "\\\n" not in header
    assert [declared(each) for each in exported([spec])] == [declared(spec)]


def test_every_built_in_spec_exports():
    specs = list(graphop.Library().specs.values())
    for spec, again in zip(specs, exported(specs), strict=True):
        assert (again.name, list(again.attrs)) == (spec.name, list(spec.attrs))
        for ports, others in ((spec.inputs, again.inputs), (spec.outputs, again.outputs)):
            for port, other in zip(ports.values(), others.values(), strict=True):
                assert (other.name, other.variable, other.dtypes) == (port.name, port.variable, port.dtypes)


def test_export_states_what_reg_op_can():
    findings = []
    specs = specs_of("""
        op: Count
        doc: Counts.
        types: {T: [IndexNumberType]}
        inputs: {x: "T[n]", weights: {type: "float32[n] | float64", optional: true, doc: One each.}}
        attrs:
          dtype: {type: dtype, default: T, choices: [int32, int64]}
          limit: {type: int, default: null}
        outputs: {y: "dtype[n]"}
    """)
    assert write_header(specs, findings).endswith("""
/**
 * @brief Counts.
 *
 * @par Inputs:
 * @li weights: One each.
 */
REG_OP(Count)
    .INPUT(x, "T")
    .OPTIONAL_INPUT(weights, TensorType({DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, "dtype")
    .ATTR(dtype, Type, DT_UNDEFINED)
    .REQUIRED_ATTR(limit, Int)
    .DATATYPE(T, TensorType::IndexNumberType())
    .DATATYPE(dtype, TensorType({DT_INT32, DT_INT64}))
    .OP_END_FACTORY_REG(Count)

}  // namespace ge
""")
    assert [(each.code, each.severity) for each in findings] == [("default_dropped", "warning")]
