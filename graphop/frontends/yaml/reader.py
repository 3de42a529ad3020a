"""Reads a graph file, with the graphs and constants that it uses, and reports all that is wrong with them."""

from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from graphop.api.library import Library
from graphop.base import limits
from graphop.base.arrays import Intake, read_npy, take_in
from graphop.base.errors import Diagnostic, Location, Problem, suggest
from graphop.frontends.yaml import forms
from graphop.frontends.yaml.signature import GraphSignature
from graphop.frontends.yaml.syntax import Syntax
from graphop.ir.model import Constant, Definition, Expression, Repeat, Scope, mentioned, stand_in
from graphop.spec.names import dimension_names
from graphop.text.documents import Item, read_documents

if TYPE_CHECKING:
    import networkx as nx

Names = Mapping[str, Location]
_LOOP_NODES = 4  # What a loop costs to read and plan, apart from its body.


class Reader:
    """Reads each file once, however often it is used."""

    def __init__(self, library: Library, findings: list[Diagnostic]) -> None:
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
            document = forms.GRAPH.clean(documents[0], "the graph", self.findings)
            definition = _GraphReader(self, document, documents[0], folder).definition() if document else None
            return None if self.is_too_large else definition
        except Problem as problem:
            self.findings.append(problem.diagnostic(Location(file)))
            self.is_too_large = True
            return None
        finally:
            self.under_way.pop()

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
        self.syntax = Syntax(reader.library, dict.fromkeys(document.get("uses", ())) | uses, self.findings)
        self.syntax.type_variables = self.signature.spec.types

    def report(self, code: str, message: str, location: Location, fix: str = "") -> None:
        self.findings.append(Diagnostic(code, message, location, fix))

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

    def definition(self) -> Definition | None:
        document, spec = self.document, self.signature.spec
        # Entries that could not be read keep their names, so that no mention of them looks wrong too.
        inputs = _entries(self.written, "inputs")
        names = {name: port.location for port in spec.inputs.values() for name in dimension_names(port)} | inputs
        scope = self.scope(document, self.written, names, {})
        outputs = {
            name: self.syntax.read(item.value.get("from", Item(name, item.heading)))
            for name, item in document.get("outputs").items()
        }
        if not _entries(self.written, "outputs") and not outputs:
            self.report("missing_key", "the graph has no outputs", document.value["outputs"].heading, "list some nodes")
        limits.check_graph_size(size := self.syntax.size + len(spec.inputs) + len(outputs), spec.location)
        return Definition(spec, self.signature.defaults, scope, outputs, size) if self.signature.is_sound else None

    def scope(self, owner: Item, written: Item, given: Names, outer: Names) -> Scope:
        """Reads the owner's nodes, and leaves their names in force."""
        import networkx as nx

        own = _entries(written, "nodes")
        limits.check_graph_size(len(own), owner.location)
        for name in own.keys() & given.keys():
            fix = f"rename one; the other is on line {given[name].line}"
            self.report("duplicate_name", f"the name {name} is taken already", own[name], fix)
        names = self.syntax.names = ChainMap(own | dict(given), outer) if outer else own | dict(given)  # type: ignore[arg-type]
        nodes = {}
        for name, item in owner.get("nodes", {}).items():
            nodes[name] = self.node(item, written.value["nodes"].value[name], names)
            limits.check_graph_size(self.syntax.size, item.heading)
        mentions: nx.DiGraph[str] = nx.DiGraph()
        mentions.add_nodes_from(nodes)
        mentions.add_edges_from((used, name) for name, node in nodes.items() for used in sorted(mentioned(node)))
        places = {name: place for place, name in enumerate(nodes)}
        while True:
            try:
                # As near to the file's order as the mentions allow, which keeps few values alive and errors in order.
                order = nx.lexicographical_topological_sort(mentions, key=lambda name: places.get(name, -1))
                return Scope({name: nodes[name] for name in order if name in nodes}, mentions)
            except nx.NetworkXUnfeasible:
                nodes |= self.break_cycles(mentions, own)

    def break_cycles(self, mentions: "nx.DiGraph[str]", own: Names) -> dict[str, Expression]:
        """Reports each, and gives stand-ins for its nodes so that the rest can be checked."""
        import networkx as nx

        stand_ins: dict[str, Expression] = {}
        for group in list(nx.strongly_connected_components(mentions)):
            if len(group) > 1 or mentions.has_edge(*group, *group):
                first = min(group, key=lambda name: (own[name], name))
                path = [start for start, _ in nx.find_cycle(mentions.subgraph(group).reverse(), first)]
                shown = " -> ".join([*path[:20], *["..."] * (len(path) > 20), path[0]])
                fix = "use a loop with `carry` to feed a value back"
                self.report("cycle", f"these nodes depend on each other: {shown}", own[path[0]], fix)
                mentions.remove_edges_from(list(mentions.in_edges(group)))
                stand_ins |= {name: stand_in(own[name]) for name in group}
        return stand_ins

    def node(self, item: Item, written: Item, names: Names) -> Expression:
        if not isinstance(item.value, dict):
            return self.syntax.read(item)
        if "op" in item.value:
            return self.syntax.mapped_call(item)
        if "repeat" in item.value:
            return self.loop(item, written, names)
        file = item.value["file"]
        try:
            return Constant(*self.reader.constant(self.local_file(file)), file.location)
        except Problem as problem:
            return self.syntax.report(problem, file.location)

    def loop(self, item: Item, written: Item, outer: Names) -> Expression:
        def read_all(key: str) -> dict[str, Expression]:
            entries = item.get(key, {}).items()
            return {name: read(Item(name, each.location) if each.value == {} else each) for name, each in entries}

        self.syntax.size += _LOOP_NODES
        read, index, carries = self.syntax.read, item.get("index"), _entries(written, "carry")
        rounds, carry = read(item.value["repeat"]), read_all("carry")
        if index in carries:
            self.report("duplicate_name", f"{index} is both the index and a carry", carries[index], "rename one")
        given = carries | ({index: item.value["index"].location} if index else {})
        body = self.scope(item, written, given, outer)
        updates, collect = read_all("next"), read_all("collect")
        until = read(item.value["until"]) if "until" in item.value else None
        self.syntax.names = outer

        nexts = _entries(written, "next")
        for name in nexts.keys() - carries.keys():
            self.report("unknown_name", f"{name} is not a carry", nexts[name], suggest(name, carries) or "add it there")
        for name in carries.keys() - nexts.keys():
            self.report("missing_key", f"the carry {name} has no next value", carries[name], "add it under `next`")
        for name in collect.keys() & carries.keys():
            fix = f"collect it under another name, as in `collect: {{every_{name}: {name}}}`"
            self.report("duplicate_name", f"{name} is both carried and collected", collect[name].location, fix)
        if updates.keys() != carry.keys() or carry.keys() != carries.keys():
            return stand_in(item.heading)
        same_seed = item.get("same_seed", False)
        return Repeat(rounds, index, carry, body, updates, collect, until, item.heading, same_seed)


def _entries(written: Item, key: str) -> dict[str, Location]:
    entries = written.get(key)
    return {name: item.heading for name, item in entries.items()} if isinstance(entries, dict) else {}
