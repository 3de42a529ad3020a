"""Reads the `nodes` of a graph or a loop, or the `body` of an op."""

from collections import ChainMap
from collections.abc import Callable, Mapping

from graphop.base import limits
from graphop.base.arrays import Intake
from graphop.base.errors import Diagnostic, Location, Problem, suggest
from graphop.frontends.yaml.syntax import Syntax
from graphop.ir.model import Constant, Expression, Repeat, Scope, stand_in
from graphop.ir.ordering import ordered_scope
from graphop.text.documents import Item

Names = Mapping[str, Location]
_LOOP_NODES = 4  # What a loop costs to read and plan, apart from its body.


def _no_files(_: Item) -> Intake:
    raise Problem("unreadable_file", "a body cannot read files", "write the numbers out, or take them as an input")


class NodeReader:
    def __init__(
        self, syntax: Syntax, findings: list[Diagnostic], read_file: Callable[[Item], Intake] = _no_files
    ) -> None:
        self.syntax, self.findings, self.read_file = syntax, findings, read_file

    def report(self, code: str, message: str, location: Location, fix: str = "") -> None:
        self.findings.append(Diagnostic(code, message, location, fix))

    def scope(self, owner: Item, written: Item, given: Names, outer: Names) -> Scope:
        """Reads the owner's nodes, and leaves their names in force."""
        own = entries(written, "nodes")
        limits.check_graph_size(len(own), owner.location)
        for name in own.keys() & given.keys():
            fix = f"rename one; the other is on line {given[name].line}"
            self.report("duplicate_name", f"the name {name} is taken already", own[name], fix)
        names = self.syntax.names = ChainMap(own | dict(given), outer) if outer else own | dict(given)  # type: ignore[arg-type]
        if not outer:
            self.syntax.seed_location = self.syntax.seed_location or given.get("seed")
        nodes = {}
        for name, item in owner.get("nodes", {}).items():
            nodes[name] = self.node(item, written.value["nodes"].value[name], names)
            limits.check_graph_size(self.syntax.size, item.heading)
        return ordered_scope(nodes, own, self.findings)

    def node(self, item: Item, written: Item, names: Names) -> Expression:
        if not isinstance(item.value, dict):
            return self.syntax.read(item)
        if "op" in item.value:
            return self.syntax.mapped_call(item)
        if "repeat" in item.value:
            return self.loop(item, written, names)
        file = item.value["file"]
        try:
            return Constant(*self.read_file(file), file.location)
        except Problem as problem:
            return self.syntax.report(problem, file.location)

    def loop(self, item: Item, written: Item, outer: Names) -> Expression:
        def read_all(key: str) -> dict[str, Expression]:
            entries = item.get(key, {}).items()
            return {name: read(Item(name, each.location) if each.value == {} else each) for name, each in entries}

        self.syntax.size += _LOOP_NODES
        read, index, carries = self.syntax.read, item.get("index"), entries(written, "carry")
        rounds, carry = read(item.value["repeat"]), read_all("carry")
        if index in carries:
            self.report("duplicate_name", f"{index} is both the index and a carry", carries[index], "rename one")
        given = carries | ({index: item.value["index"].location} if index else {})
        body = self.scope(item, written, given, outer)
        updates, collect = read_all("next"), read_all("collect")
        until = read(item.value["until"]) if "until" in item.value else None
        self.syntax.names = outer

        nexts = entries(written, "next")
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


def entries(written: Item, key: str) -> dict[str, Location]:
    entries = written.get(key)
    return {name: item.heading for name, item in entries.items()} if isinstance(entries, dict) else {}
