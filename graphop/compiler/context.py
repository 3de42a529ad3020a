"""Where lowering stands in a graph: the names in scope, and the ids that tell this place from all others."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphop.base import limits
from graphop.base.errors import Location
from graphop.compiler.builder import Inlined
from graphop.compiler.nodes import Origin
from graphop.ir.model import Call, Expression, calls_in
from graphop.spec.checking import Check
from graphop.spec.symbols import Value


@dataclass(eq=False, slots=True)
class Instance:
    """One expansion of a graph, or of an op's body."""

    signature: Check  # It evaluates formulas.
    path: str = ""  # The ids of the calls that led here.
    caller: Origin | None = None  # In a body: the call that the user wrote, which errors name.
    inlined: Inlined | None = None  # And that op.
    ordinals: dict[str, dict[int, int]] = field(default_factory=dict)  # The number of each call within its node.


class Context(NamedTuple):
    instance: Instance
    names: MutableMapping[str, Any]  # Results, and dimensions: a size, a tuple of them, or None if unbound.
    node: str = ""  # For messages, as in "walk.drawn". It runs on through subgraphs.
    node_id: str = ""  # Unique within the instance.
    root: Expression | None = None  # The node's whole expression.
    indices: tuple[Value, ...] = ()  # Of the instance's loops around this place.
    same_seed: bool = False
    depth: int = 0

    def origin(self, op: str, location: Location) -> Origin:
        if caller := self.instance.caller:
            return caller._replace(same_seed=self.same_seed)
        return Origin(op, self.node, location, self.same_seed)

    def at_node(self, name: str, root: Expression) -> "Context":
        node = self.node if self.instance.caller else _joined(self.node, name)
        return Context(self.instance, self.names, node, _joined(self.node_id, name), root, *self[5:])

    def at_part(self, part: str, root: Expression) -> "Context":
        """For an expression that is no node of its own, such as a carry's next value."""
        return self._replace(node_id=f"{self.node_id}:{part}", root=root)

    def call_id(self, call: Call) -> str:
        """Its node's name and its place there. So lines, columns and other nodes do not change it."""
        if self.node_id not in self.instance.ordinals:
            calls = (each for each in calls_in(self.root or call) if not each.operator)
            self.instance.ordinals[self.node_id] = {id(each): number for number, each in enumerate(calls)}
        return f"{self.node_id}#{self.instance.ordinals[self.node_id][id(call)]}"

    def deeper(self) -> int:
        if self.depth >= limits.NESTING:
            raise limits.exceeded("the nesting of loops and subgraphs", limits.NESTING, "levels")
        return self.depth + 1


def _joined(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer else name
