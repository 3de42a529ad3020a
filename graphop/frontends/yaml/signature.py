"""Reads what a graph declares to its callers, which needs no ops and no other file."""

from dataclasses import replace
from pathlib import Path

from graphop.base.arrays import take_in
from graphop.base.errors import Diagnostic, Problem
from graphop.ir.model import Constant
from graphop.spec.model import Port, Spec
from graphop.spec.names import check_names
from graphop.spec.reader import SignatureReader, doc_of, plain_port
from graphop.text.documents import Item
from graphop.text.expressions import literal, parse


class GraphSignature(SignatureReader):
    """`document` is `written` with its structure cleaned."""

    def __init__(self, document: Item, written: Item, findings: list[Diagnostic]) -> None:
        before = len(findings)
        super().__init__(document, findings)
        self.spec = Spec(
            name=document.value["graph"].text if document.get("graph") else Path(document.location.file).stem,
            location=document.value.get("graph", document).location,
            doc=doc_of(document),
            is_graph=True,
            version=document.get("version", 1),
            types=self.types,
            inputs=self.each("inputs", self.port),
            outputs=self.each("outputs", self.output_port),
            examples=self.examples(),
        )
        findings += check_names(self.spec, self.unread_words(self.spec, written), implied_inputs=("seed",))
        declared = {key: written.value[key] for key in ("types", "inputs") if key in written.value}
        is_whole = not self.unread_words(self.spec, Item(declared, written.location))
        # Whether nodes can be checked against it without false findings.
        self.is_sound = is_whole and all(finding.code == "bad_example" for finding in findings[before:])
        self.defaults = {name: value for name, value in self.each("inputs", _default).items() if value}

    def output_port(self, name: str, item: Item) -> Port:
        if item.get("type") is None:
            return replace(plain_port(name, "", item.heading), doc=doc_of(item))
        declared = item.value["type"]
        return self.port(name, Item(item.value | {"type": Item(declared.text, declared.location)}, item.location))


def _default(name: str, port: Item) -> Constant | None:
    if (item := port.value.get("default")) is None:
        return None
    try:
        return Constant(*take_in(literal(parse(item))), item.location)
    except Problem as problem:
        raise Problem("bad_default", f"the default of {name}: {problem.message}", problem.fix, item.location) from None
