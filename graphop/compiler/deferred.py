"""The plan's nodes for work that is done only on demand, and then once."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphop.compiler.nodes import Block, Node


@dataclass(eq=False, slots=True, kw_only=True)
class Deferred(Node):
    """Its block runs at the first Demand after it. Its outputs are the very values that the block makes."""

    block: Block
    is_harmless: bool  # Whether it may as well run at once.

    @property
    def blocks(self) -> Sequence[Block]:
        return (self.block,)


@dataclass(eq=False, slots=True, kw_only=True)
class Demand(Node):
    """Its inputs are all that the deferred node reads and gives, which keeps them alive."""

    deferred: Deferred
