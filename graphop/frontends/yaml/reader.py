"""Reads a graph file, with the graphs and constants that it uses, and reports all that is wrong with them."""

from pathlib import Path

from graphop.base import limits
from graphop.base.arrays import Intake, read_npy, take_in
from graphop.base.errors import Diagnostic, Location, Problem, suggest
from graphop.frontends.yaml import forms
from graphop.frontends.yaml.nodes import NodeReader, entries
from graphop.frontends.yaml.signature import GraphSignature
from graphop.frontends.yaml.syntax import Syntax
from graphop.ir.budget import TooLarge
from graphop.ir.builder import GraphBuilder
from graphop.ir.catalog import Catalog
from graphop.ir.model import Definition
from graphop.text.documents import Item, read_documents


class Reader:
    """Reads each file once, however often it is used."""

    def __init__(self, library: Catalog | None, findings: list[Diagnostic]) -> None:
        self.library, self.findings = library, findings
        self.done: dict[Path, Definition | None] = {}
        self.constants: dict[Path, Intake] = {}
        self.under_way: list[Path] = []
        self.is_too_large = False  # If one graph is, so are those that use it.

    def read(self, source: Path | bytes | str, file: str, folder: Path | None) -> Definition | None:
        """The graph, unless its signature is wrong. Without a folder, it can use no files."""
        before = len(self.findings)
        documents = read_documents(source, file, self.findings)
        if len(documents) > 1:
            message, fix = "a graph file holds one document", "move this one to a file of its own"
            self.findings.append(Diagnostic("bad_document", message, documents[1].location, fix))
        elif not documents and len(self.findings) == before:
            fix = "a graph needs nodes and outputs"
            self.findings.append(Diagnostic("bad_document", "the file is empty", Location(file), fix))
        if not documents:
            return None
        if isinstance(documents[0].value, dict) and "op" in documents[0].value:
            message, fix = "this is an op spec, not a graph", "load specs with graphop.Library or --specs"
            self.findings.append(Diagnostic("bad_document", message, documents[0].location, fix))
            return None
        self.under_way.append(source.resolve() if isinstance(source, Path) else Path(file))
        try:
            return self.graph(documents[0], folder)
        finally:
            self.under_way.pop()

    def graph(self, written: Item, folder: Path | None) -> Definition | None:
        try:
            document = forms.GRAPH.clean(written, "the graph", self.findings)
            definition = _GraphReader(self, document, written, folder).definition() if document else None
            return None if self.is_too_large else definition
        except TooLarge as error:
            self.findings.append(error.diagnostic(Location(written.location.file)))
            self.is_too_large = True
            return None

    def used_graph(self, path: Path) -> Definition | None:
        real = path.resolve()
        if real in self.under_way:
            chain = " -> ".join(each.name for each in [*self.under_way[self.under_way.index(real) :], real])
            raise Problem("cycle", f"these graphs use each other: {chain}", "use a loop to repeat a graph")
        if len(self.under_way) > limits.USES_DEPTH:
            raise limits.exceeded("the chain of `uses`", limits.USES_DEPTH, "graphs")
        if real not in self.done:
            self.done[real] = self.read(path, str(path), path.parent)
        return self.done[real]

    def constant(self, path: Path) -> Intake:
        if (real := path.resolve()) not in self.constants:
            self.constants[real] = take_in(read_npy(path))
        return self.constants[real]


class _GraphReader:
    def __init__(self, reader: Reader, document: Item, written: Item, folder: Path | None) -> None:
        self.document, self.written, self.folder, self.findings = document, written, folder, reader.findings
        self.reader = reader
        self.signature = GraphSignature(document, written, self.findings)
        uses = self.signature.each("uses", lambda _, item: reader.used_graph(self.local_file(item)))
        subgraphs, default_float = (
            dict.fromkeys(document.get("uses", ())) | uses,
            document.get("default_float", "float32"),
        )
        self.builder = GraphBuilder(self.signature.spec, reader.library, self.findings, subgraphs, default_float)

    def local_file(self, item: Item) -> Path:
        if self.folder is None:
            fix = "load the graph from a file, or pass loads(text, folder=...)"
            raise Problem("unreadable_file", f"a graph in a string has no folder to find {item.value} in", fix)
        path = self.folder / item.text.replace("\\", "/")
        try:
            is_inside, is_file = path.resolve().is_relative_to(self.folder.resolve()), path.is_file()
        except (OSError, ValueError, RuntimeError) as error:
            raise Problem("unreadable_file", f"cannot read {item.value!r}: {error}") from None
        if not is_inside:
            raise Problem("outside_folder", f"{item.value} is outside the graph's folder", "move it in or below it")
        if not is_file:
            nearby = (each.name for each in self.folder.iterdir() if each.suffix == path.suffix)
            raise Problem("unreadable_file", f"there is no file {path}", suggest(path.name, nearby))
        return path

    def constant(self, item: Item) -> Intake:
        return self.reader.constant(self.local_file(item))

    def definition(self) -> Definition | None:
        document, builder, syntax = self.document, self.builder, Syntax(self.builder)
        builder.names.update(entries(self.written, "inputs"))  # Those that could not be read, too.
        builder.open_scope(entries(self.written, "nodes"))
        nodes = NodeReader(syntax, self.constant).nodes(document, self.written)
        outputs = {
            name: syntax.read(item.value.get("from", Item(name, item.heading)))
            for name, item in document.get("outputs").items()
        }
        if not entries(self.written, "outputs") and not outputs:
            problem = Problem("missing_key", "the graph has no outputs", "list some nodes")
            builder.report(problem, document.value["outputs"].heading)
        definition = builder.definition(builder.close_scope(nodes), outputs, self.signature.defaults)
        return definition if self.signature.is_sound else None
