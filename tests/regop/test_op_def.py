"""Reading `OpDef` classes."""

import random
import re

import pytest

from graphop.tools.regop.reader import read_header, read_headers

PORT = 'this->Input("x").DataType({ge::DT_FLOAT});'
BLEND = """
    const std::vector<ge::DataType> reals = {ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_FLOAT};
    static const char* sides[] = {"left", "right"};
    for (auto side : sides) {
        this->Input(side).ParamType(REQUIRED).DataType(reals).Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
    }
    this->Input("picks")  // Which to blend.
        .ParamType(OPTIONAL)
        .DataType({ge::DT_INT32, ge::DT_INT32, ge::DT_INT64});
    Input("extras").ParamType(DYNAMIC).DataTypeList({ge::DT_INT32, ge::DT_INT64});
    this->Output("y").ParamType(REQUIRED).Follow("left");
    this->Attr("steps").AttrType(REQUIRED).Int();
    this->Attr("share").AttrType(OPTIONAL).Version(2).Float(SHARE);
    this->Attr("to").AttrType(OPTIONAL).Int(static_cast<int>(ge::DT_BF16));
    this->Attr("axes").AttrType(OPTIONAL).ListInt(std::vector<int64_t>{-1, LAST});
    this->Attr("mode").AttrType(OPTIONAL).String();
    OpAICoreConfig config;
    config.Input("extras").ParamType(DYNAMIC).DataTypeList({ge::DT_INT8});
    this->AICore().AddConfig("chip", config);
"""


def source(body, before=""):
    return f"""#define LAST 3
        static constexpr float SHARE = 0.5f; {before}
        class Blend : public OpDef {{ public: explicit Blend(const char* name) : OpDef(name) {{ {body} }} }};
        OP_ADD(Blend, tiling::Info);
    """


def read(text):
    findings = []
    return read_header(text.encode(), "blend_def.cpp", findings), findings


def test_a_class_becomes_a_spec():
    (op,), findings = read(source(BLEND))
    assert not findings
    assert op.document == {
        "op": "Blend",
        "types": {"T": {"dtypes": ["float16", "float32"]}},
        "inputs": {
            "left": {"type": "T[...]"},
            "right": {"type": "T[...]"},
            "picks": {"type": "(int32 | int64)[...]", "optional": True},
            "extras": {"type": "(int32 | int64 | int8)[...]", "dynamic": True},
        },
        "attrs": {
            "steps": {"type": "int"},
            "share": {"type": "float", "default": 0.5},
            "to": {"type": "int", "default": 27, "doc": "The default is the number of DT_BF16."},
            "axes": {"type": "list[int]", "default": [-1, 3]},
            "mode": {"type": "string", "default": ""},
        },
        "outputs": {"y": {"type": "T[...]"}},
    }
    assert op.spec.attrs["steps"].location.line == 14


def test_ports_are_tied_only_if_they_are_on_every_chip():
    ports = "".join(f"this->{port}.DataType({{DT_FLOAT, DT_INT8}});" for port in ('Input("x")', 'Output("y")'))
    (op,), _ = read(source(ports + 'config.Output("y").DataType({DT_INT8, DT_FLOAT});'))
    assert not op.spec.types


def test_lists_that_a_loop_fills():
    loop = "std::vector<DataType> all; for (auto each : SOME) { all.push_back(each); } all.push_back(DT_BOOL);"
    (op,), _ = read(source(loop + 'this->Input("x").DataType(all);', "const std::array<DataType, 1> SOME{DT_INT8};"))
    assert op.spec.inputs["x"].dtypes == ("int8", "bool")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (source('this->Input("x").DataType(Elsewhere());'), "cannot tell the dtypes of x"),
        (source('auto a = b; auto b = a; this->Input("x").DataType(a);'), "cannot tell what"),
        (source("this->Input(Name(0)).DataType({DT_FLOAT});"), "cannot tell this name"),
        (source(PORT, 'void Add(OpDef& op) { op.Input("z").DataType({DT_INT8}); }'), "outside its constructor"),
        (source(PORT + 'this->Attr("a").AttrType(OPTIONAL).Int(ELSEWHERE);'), "cannot read 'ELSEWHERE'"),
        (source("AddPorts(*this);"), "declares no input"),
        ("OP_ADD(Blend);", "cannot find the constructor"),
    ],
)
def test_what_cannot_be_told_is_an_error(text, says):
    ops, (finding,) = read(text)
    assert not ops and finding.severity == "error" and says in finding.message


def test_in_a_folder_a_reg_op_comes_first(tmp_path):
    (tmp_path / "blend_def.cpp").write_text(source(PORT))
    (tmp_path / "stub.cpp").write_text("REG_OP(Stub).OP_END_FACTORY_REG(Stub)")
    assert list(read_headers([tmp_path], [])["Blend"].spec.inputs) == ["x"]
    (tmp_path / "proto.h").write_text("REG_OP(Blend).INPUT(first, DT_INT8).OP_END_FACTORY_REG(Blend)")
    findings = []
    assert [list(op.spec.inputs) for op in read_headers([tmp_path], findings).values()] == [["first"]]
    assert not findings


def test_a_damaged_class_gives_a_spec_or_an_error():
    rng, pieces = random.Random(0), re.findall(r"\w+|\s+|.", source(BLEND))
    for _ in range(200):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 4)):
            damaged[rng.randrange(len(damaged) - 12)] = rng.choice(["", rng.choice(pieces)])
        assert any(read("".join(damaged)))
