"""The keys of a spec file. Graph files share the forms of type variables and examples."""

from graphop.base import dtypes
from graphop.base.limits import SIGNATURE_ENTRIES
from graphop.text.structure import (
    ANYTHING,
    COUNT,
    EXPRESSION,
    FLAG,
    FORMAT_VERSION,
    NAME,
    NUMBER,
    PROSE,
    TEXT,
    Form,
    Leaf,
    ListOf,
    Named,
    Record,
)

DOC = (PROSE, "A description for readers.")
FORMAT = (FORMAT_VERSION, "The version of the file format.")
VERSION = (COUNT, "Raising it accepts a breaking change.")
PORT_TYPE = (TEXT, "A dtype or type variable with a shape, such as float32[batch, classes].")
_DYNAMIC = (FLAG, "Whether this is a list of any length.")
_PORT: dict[str, tuple[Form, str]] = {"type": PORT_TYPE, "doc": DOC, "dynamic": _DYNAMIC}

_TOLERANCE = Leaf("a number from 0", lambda value: NUMBER.accepts(value) and value >= 0, NUMBER.json | {"minimum": 0})
_TOLERANCES = Record(
    {name: (_TOLERANCE, f"For {name} results.") for name in (*dtypes.FLOATS, *dtypes.COMPLEX, "other")}, short="other"
)
_OUTPUT = Record(
    _PORT | {"count": (TEXT, "The int attr that gives the length of this list.")}, required=("type",), short="type"
)
_TYPE_VARIABLE = Record(
    {
        "dtypes": (ListOf(TEXT), "The dtypes and families that it may stand for."),
        "default": (TEXT, "Its dtype when no input sets it."),
        "promote": (ListOf(NAME), "Type variables whose dtypes it must hold."),
        "open": (FLAG, "Whether the kernel chooses it, for a variable that only outputs use."),
        "hint": (TEXT, "Advice to add to the error for any other dtype."),
    },
    short="dtypes",
)
_ATTR = Record(
    {
        "type": (TEXT, "int, float, bool, string, dtype, tensor, bytes, named_attrs or list[...]."),
        "default": (ANYTHING, "Without one, the attr is required."),
        "choices": (ListOf(ANYTHING), "The only values allowed."),
        "doc": DOC,
    },
    required=("type",),
    short="type",
)
_INPUT = Record(
    _PORT | {"optional": (FLAG, "Whether a call may leave it out."), "default": (ANYTHING, "Its value if one does.")},
    required=("type",),
    short="type",
)
_REQUIREMENT = Record(
    {"check": (EXPRESSION, "What must be true."), "message": (TEXT, "What to tell a caller when it is not.")},
    required=("check",),
    short="check",
)
_EXAMPLE = Record(
    {
        "doc": DOC,
        "given": (Named(ANYTHING), "Inputs and attrs."),
        "expect": (Named(ANYTHING), "Outputs."),
        "fails": (NAME, "The code of the error that the call must raise."),
        "tolerance": (_TOLERANCE, "The relative error allowed in floats."),
    }
)
_TRAITS = Record(
    {
        "elementwise": (FLAG, "Short for: all axes are independent, and every input broadcasts."),
        "independent_axes": (EXPRESSION, "How many leading axes of the outputs count rows that can be made apart."),
        "sliced": (ListOf(NAME), "The inputs that lead with those axes."),
        "broadcast": (ListOf(NAME), "The inputs that broadcast to the output."),
        "picks": (ListOf(NAME), "The input that says which part of the first input the output is."),
        "works_along": (ListOf(NAME), "Its second input, which names the axes it works along."),
        "segments": (ListOf(NAME), "A scatter's ids, and then the input that has an item for each."),
        "floats_never_fail": (FLAG, "Whether nothing under `raises` can happen if the output is a float."),
        "distinct": (FLAG, "Whether an integer output's elements all differ."),
        "keeps_values": (FLAG, "Whether the outputs stand for the first input's values, in another shape or dtype."),
        "derives_seed": (FLAG, "Whether it makes a seed from its seed, and draws nothing."),
        "batches_seeds": (FLAG, "Whether its kernel can draw for the seeds of many rounds at once."),
        "value": (EXPRESSION, "The output's elements, where it is an integer scalar or vector."),
    }
)
TYPES = (Named(_TYPE_VARIABLE, most=SIGNATURE_ENTRIES), "Type variables.")
EXAMPLES = (ListOf(_EXAMPLE), "Calls that `graphop validate` runs.")

SPEC = Record(
    {
        "graphop": FORMAT,
        "op": (NAME, "The op's name."),
        "doc": DOC,
        "version": VERSION,
        "stateful": (FLAG, "Whether each call continues one random stream."),
        "types": TYPES,
        "inputs": (Named(_INPUT, most=SIGNATURE_ENTRIES), "Input ports, in order."),
        "attrs": (Named(_ATTR, most=SIGNATURE_ENTRIES), "Settings that are fixed before a call."),
        "let": (Named(EXPRESSION, most=SIGNATURE_ENTRIES), "Local names, for the outputs, conditions and traits."),
        "outputs": (Named(_OUTPUT), "Output ports, in order."),
        "graphs": (Named(Record({"doc": DOC, "dynamic": _DYNAMIC}, short="doc")), "Subgraph parameters."),
        "require": (Named(_REQUIREMENT), "Conditions that are checked before the kernel runs."),
        "raises": (Named(PROSE), "Faults that only the kernel can see."),
        "body": (Named(ANYTHING), "Nodes, as in a graph. Those that are named as the outputs are the results."),
        "traits": (_TRAITS, "What the compiler may assume of the op."),
        "tolerance": (_TOLERANCES, "The relative error allowed in its floats: a number, or one for each dtype."),
        "examples": EXAMPLES,
    },
    required=("op",),
)
