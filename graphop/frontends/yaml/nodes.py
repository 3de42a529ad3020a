"""Reads the `nodes` of a graph or a loop, or the `body` of an op."""

from collections.abc import Callable

from graphop.base.arrays import Intake
from graphop.base.errors import Location, Problem
from graphop.frontends.yaml.syntax import Syntax
from graphop.ir.model import Constant, Expression, Repeat
from graphop.text.documents import Item


def _no_files(_: Item) -> Intake:
    raise Problem("unreadable_file", "a body cannot read files", "write the numbers out, or take them as an input")


class NodeReader:
    """Each item comes with its form as `written`, before the entries that cannot be read were cleaned away.

    Those keep their names, so that no mention of them looks wrong too.
    """

    def __init__(self, syntax: Syntax, read_file: Callable[[Item], Intake] = _no_files) -> None:
        self.syntax, self.builder, self.read_file = syntax, syntax.builder, read_file

    def nodes(self, owner: Item, written: Item) -> dict[str, Expression]:
        items = owner.get("nodes", {}).items()
        return {name: self.node(item, written.value["nodes"].value[name]) for name, item in items}

    def node(self, item: Item, written: Item) -> Expression:
        if not isinstance(item.value, dict):
            return self.syntax.read(item)
        if "op" in item.value:
            return self.syntax.mapped_call(item)
        if "repeat" in item.value:
            return self.loop(item, written)
        file = item.value["file"]
        try:
            return Constant(*self.read_file(file), file.location)
        except Problem as problem:
            return self.builder.report(problem, file.location)

    def loop(self, item: Item, written: Item) -> Expression:
        def read_all(key: str) -> dict[str, Expression]:
            items = item.get(key, {}).items()
            return {name: read(Item(name, each.location) if each.value == {} else each) for name, each in items}

        read, index, carries = self.syntax.read, item.get("index"), entries(written, "carry")
        rounds, carry = read(item.value["repeat"]), read_all("carry")
        parameters = carries | ({index: item.value["index"].location} if index else {})
        self.builder.open_scope(entries(written, "nodes"), parameters)
        nodes, updates, collect = self.nodes(item, written), read_all("next"), read_all("collect")
        until = read(item.value["until"]) if "until" in item.value else None
        body, same_seed = self.builder.close_scope(nodes), item.get("same_seed", False)
        loop = Repeat(rounds, index, carry, body, updates, collect, until, item.heading, same_seed)
        return self.builder.checked_loop(loop, carries, entries(written, "next"))


def entries(written: Item, key: str) -> dict[str, Location]:
    items = written.get(key)
    return {name: item.heading for name, item in items.items()} if isinstance(items, dict) else {}
