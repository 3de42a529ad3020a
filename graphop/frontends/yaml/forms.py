"""The keys of a graph file."""

from dataclasses import dataclass

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, listing
from graphop.base.limits import SIGNATURE_ENTRIES
from graphop.spec.forms import DOC, EXAMPLES, FORMAT, PORT_TYPE, TYPES, VERSION
from graphop.text.documents import Item
from graphop.text.structure import (
    ANYTHING,
    EXPRESSION,
    FLAG,
    NAME,
    PROSE,
    TEXT,
    Form,
    Leaf,
    ListOf,
    Named,
    Record,
    Schema,
)


@dataclass
class _Node:
    """An expression, or a mapping of the kind that shares most of its keys."""

    is_in_loop: bool = False

    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        if not isinstance(item.value, dict):
            return EXPRESSION.clean(item, what, findings)
        return max(_MAPPINGS, key=lambda form: len(form.fields.keys() & item.value)).clean(item, what, findings)

    def schema(self) -> Schema:
        if self.is_in_loop:
            return {"$ref": "#node"}
        return {"$anchor": "node", "anyOf": [form.schema() for form in (EXPRESSION, *_MAPPINGS)]}


class _Arguments:
    """Inputs by name, or in order."""

    forms: tuple[Form, Form] = Named(EXPRESSION), ListOf(EXPRESSION)

    def clean(self, item: Item, what: str, findings: list[Diagnostic]) -> Item | None:
        return self.forms[not isinstance(item.value, dict)].clean(item, what, findings)

    def schema(self) -> Schema:
        return {"anyOf": [form.schema() for form in self.forms]}


_SAME_SEED = (FLAG, "Says that sharing a seed with another sampler is meant.")
_CALL = Record(
    {
        "op": (NAME, "An op, or a graph from `uses`."),
        "inputs": (_Arguments(), "An expression for each input."),
        "attrs": (Named(ANYTHING), "A value for each attr."),
        "same_seed": _SAME_SEED,
        "doc": DOC,
    },
    required=("op",),
)
_FILE = Record({"file": (TEXT, "An .npy file in or below the graph's folder."), "doc": DOC}, required=("file",))
_LOOP = Record(
    {
        "repeat": (EXPRESSION, "The most rounds to run."),
        "index": (NAME, "A name for the round's number, an int32 from 0."),
        "carry": (Named(EXPRESSION), "The first value of each name that passes from round to round."),
        "nodes": (Named(_Node(is_in_loop=True)), "The body, which also sees the outer names."),
        "next": (Named(EXPRESSION), "Each carry's value for the next round."),
        "collect": (Named(EXPRESSION, or_list=True), "Values to stack, one for each round."),
        "until": (EXPRESSION, "Stops the loop after the round in which it is true."),
        "same_seed": _SAME_SEED,
        "doc": DOC,
    },
    required=("repeat",),
)
_MAPPINGS = _CALL, _FILE, _LOOP

_INPUT = Record(
    {"type": PORT_TYPE, "default": (ANYTHING, "Its value when a run leaves it out."), "doc": DOC},
    required=("type",),
    short="type",
)
_OUTPUT = Record(
    {
        "type": (PROSE, PORT_TYPE[1]),
        "from": (EXPRESSION, "Where it comes from, if not from the node of its own name."),
        "doc": DOC,
    },
    short="type",
)

_FLOAT = Leaf(listing(dtypes.FLOATS), lambda value: value in dtypes.FLOATS, {"enum": list(dtypes.FLOATS)})

BODY = Record({"nodes": (Named(_Node()), "The nodes under a spec's `body`.")})
GRAPH = Record(
    {
        "graphop": FORMAT,
        "graph": (PROSE, "The graph's name."),
        "doc": DOC,
        "version": VERSION,
        "uses": (Named(TEXT), "Graph files in or below this one's folder, to call by these names."),
        "default_float": (_FLOAT, "The dtype of the literals and draws that nothing else fixes."),
        "types": TYPES,
        "inputs": (Named(_INPUT, most=SIGNATURE_ENTRIES), "Input ports, in order."),
        "nodes": (Named(_Node()), "Named values, in any order."),
        "outputs": (Named(_OUTPUT, or_list=True), "What a run returns."),
        "examples": EXAMPLES,
    },
    required=("outputs",),
)
