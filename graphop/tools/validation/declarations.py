"""The ops and graphs that a file declares."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from graphop.base.errors import Diagnostic, Location, Problem, rationed_suggestions
from graphop.base.files import real_path
from graphop.base.forks import cached_property
from graphop.frontends.yaml.forms import GRAPH
from graphop.frontends.yaml.reader import Reader
from graphop.frontends.yaml.signature import GraphSignature
from graphop.spec.discovery import Kind, our_documents
from graphop.spec.model import Spec
from graphop.spec.reader import read_spec
from graphop.text.documents import Item, read_file
from graphop.tools.regop.stamps import Stamp, split_stamp


@dataclass
class Declaration:
    kind: Kind
    name: str  # Empty if it could not be read.
    path: str
    spec: Spec | None = None  # The signature, if nothing is wrong with it.
    defaults: dict[str, Any] = field(default_factory=dict)  # Of a graph's inputs.
    stamp: Stamp | None = None  # If it was imported.

    @cached_property
    def header(self) -> Path | None:
        return self.stamp.header_path(self.file.parent) if self.stamp else None

    @cached_property
    def file(self) -> Path:
        return real_path(self.path)

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name


@rationed_suggestions()
def declarations_in(source: Path | bytes, path: str, findings: list[Diagnostic]) -> list[Declaration]:
    """Checks the specs in full. Of a graph it reads only the signature, and leaves the faults to loading."""
    before = len(findings)
    try:
        source = read_file(source) if isinstance(source, Path) else source
    except Problem as problem:
        findings.append(problem.diagnostic(Location(path)))
        return [Declaration("spec", "", path)]
    documents = our_documents(source, path, findings)
    cut_short = any(each.code != "duplicate_key" for each in findings[before:])
    found = [_graph(each, path) if kind == "graph" else _op(each, path, findings) for kind, each in documents]
    if found:
        found[0].stamp = split_stamp(source)[0]
    return [*found, Declaration("spec", "", path)] if cut_short else found


def _op(document: Item, path: str, findings: list[Diagnostic]) -> Declaration:
    name = document.get("op")
    return Declaration("spec", name if isinstance(name, str) else "", path, read_spec(document, findings))


def _graph(document: Item, path: str) -> Declaration:
    faults: list[Diagnostic] = []
    cleaned = GRAPH.clean(document, "the graph", [])
    if cleaned is None:
        return Declaration("graph", "", path)
    signature = GraphSignature(cleaned, document, faults)
    spec, defaults = signature.spec, signature.defaults
    if faults or not signature.is_sound:
        return Declaration("graph", spec.name, path)
    if "seed" not in spec.inputs and (definition := Reader(None, []).graph(document, Path(path).parent)):
        spec = replace(spec, inputs=definition.spec.inputs)  # A sampler that leaves its seed out adds that input.
    inputs = {name: replace(port, optional=name in defaults) for name, port in spec.inputs.items()}
    values = {name: constant.array.tolist() for name, constant in defaults.items()}
    return Declaration("graph", spec.name, path, replace(spec, inputs=inputs), values)
