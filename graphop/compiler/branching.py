"""Conditionals whose test is known only in the run, and the named nodes that only their branches need.

Such a node is lowered once, into a Deferred block, and each place that reads it gets a Demand. When its scope is
complete, it moves into the branch that needs it. It stays deferred only if no one branch covers all its readers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphop.base import dtypes
from graphop.base.errors import Problem
from graphop.compiler.builder import Builder
from graphop.compiler.deferred import Deferred, Demand
from graphop.compiler.nodes import Block, Conditional, KernelNode, Node, Origin
from graphop.spec import symbols
from graphop.spec.inference import literal_default, widest_literal
from graphop.spec.seeds import is_sampler
from graphop.spec.symbols import Scalar, Symbol, Value


@dataclass(eq=False)
class Lazy:
    """A named node that the run may not need."""

    node: Deferred
    home: Block  # Its scope's.
    result: Any = None
    sites: dict[Block, None] = field(default_factory=dict)  # The blocks that demand it.


class OpenScope(NamedTuple):
    block: Block
    lazies: list[Lazy]  # Each comes after those that it reads.


class Branching:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.parents: dict[Block, Block] = {}
        self.other_sides: dict[Block, Block] = {}
        self.loop_bodies: set[Block] = set()
        self.moved: dict[Block, Block] = {}  # Where the nodes of each dissolved block have gone.
        self.nowhere = Block()  # For the nodes that only a loop's dead nodes mention.
        self.optional: set[Value] = set()  # What is made in a block that may not run.

    @contextmanager
    def inside(self, block: Block, parent: Block | None = None, is_loop: bool = False) -> Iterator[None]:
        """Nodes are added to that block meanwhile."""
        around, self.builder.block = self.builder.block, block
        if block is not around:
            self.parents.setdefault(block, parent or around)
        if is_loop:
            self.loop_bodies.add(block)
        try:
            yield
        finally:
            self.builder.block = around

    def defer(self, scope: OpenScope, origin: Origin, lower: Callable[[], Any]) -> Any:
        """A Lazy, or the result itself if nothing has to run for it."""
        with self.inside(block := Block(), home := scope.block):
            result = lower()
        if not block.nodes:
            return result
        self.optional |= block.own_values()
        lazy = Lazy(Deferred(origin, block=block, is_harmless=_is_harmless(block)), home, result)
        home.nodes.append(lazy.node)
        scope.lazies.append(lazy)
        return lazy

    def site(self, home: Block) -> Block:
        """Where to run a node of that scope that is needed now: before the loops around here, if they are sure to."""
        site = self.builder.block
        while site is not home and site in self.loop_bodies:
            site = self.parents[site]
        return site

    def demand(self, lazy: Lazy) -> None:
        if (site := self.site(lazy.home)) not in lazy.sites:
            lazy.sites[site] = None
            site.nodes.append(Demand(lazy.node.origin, deferred=lazy.node))

    @contextmanager
    def scope(self) -> Iterator[OpenScope]:
        """Afterwards, finds a place for each node that was deferred in it."""
        yield (scope := OpenScope(self.builder.block, []))
        if scope.lazies:
            self.place(scope.lazies, scope.block)

    def place(self, lazies: Sequence[Lazy], home: Block) -> None:
        kept, touched = list[Lazy](), {home}
        gone: dict[Node, list[Node]] = {}  # What takes each one's place in its home.
        for lazy in reversed(lazies):
            sites, block = self.sites_of(lazy), lazy.node.block
            touched |= sites
            target = self.sole_site(sites, home) if sites else self.nowhere
            if (target := target or (home if lazy.node.is_harmless else None)) is None:
                kept.insert(0, lazy)
                continue
            self.moved[block], gone[lazy.node] = target, block.nodes if target is home else []
            if target is not home:
                target.nodes[:0] = block.nodes
        for block in touched:
            nodes = [each for node in block.nodes for each in gone.get(node, [node])]
            block.nodes = [node for node in nodes if not (isinstance(node, Demand) and node.deferred in gone)]
        self.link(kept, home)

    def sites_of(self, lazy: Lazy) -> set[Block]:
        return {site for site in map(self.destination, lazy.sites) if self.lineage(site, lazy.home)[-1] is lazy.home}

    def destination(self, block: Block) -> Block:
        while block in self.moved:
            block = self.moved[block]
        return block

    def lineage(self, block: Block, home: Block) -> list[Block]:
        """The block, and those around it as far as `home`."""
        found = [block]
        while found[-1] not in (home, self.nowhere):
            found.append(self.destination(self.parents[found[-1]]))
        return found

    def sole_site(self, sites: set[Block], home: Block) -> Block | None:
        """A block that surely needs the node, holds all that do, and runs at most once for each run of `home`."""
        sure, pending = set(sites), list(sites)
        while pending:
            block = pending.pop()
            is_covered = self.other_sides.get(block) in sure or block in self.loop_bodies
            if block is not home and is_covered and (parent := self.destination(self.parents[block])) not in sure:
                sure.add(parent)
                pending.append(parent)
        first, *others = (self.lineage(site, home) for site in sites)
        for block in reversed(first):
            if block in self.loop_bodies and block is not home:
                return None
            if block in sure and all(block in each for each in others):
                return block
        return None

    def link(self, lazies: Sequence[Lazy], home: Block) -> None:
        """Makes it plain to the passes what each deferred node gives, and that a demand reads all that it does."""
        read = set(home.reads() if lazies else ())
        for lazy in lazies:
            node = lazy.node
            node.outputs = [value for each in node.block.nodes for value in each.outputs if value in read]
            node.block.results = list(node.outputs)
            needed = list(dict.fromkeys([*node.outputs, *node.reads()]))
            for site in self.sites_of(lazy):
                for each in site.nodes:
                    if isinstance(each, Demand) and each.deferred is node:
                        each.inputs = needed

    def conditional(self, test: Value, sides: Sequence[Callable[[], Value]], origin: Origin) -> Value:
        builder, branches, values = self.builder, (Block(), Block()), list[Value]()
        if test.shape:
            message = f"the test has shape {list(test.shape)}, but must be one bool"
            raise Problem("shape_mismatch", message, "use SelectV2 to choose for each element, or Any or All")
        holds = builder.scalar(test, "bool", "the test", origin).element(0)
        untaken = None if isinstance(holds, Symbol) else branches[bool(holds)]
        for branch, side in zip(branches, sides, strict=True):
            with self.inside(branch):
                found, value = len(builder.findings), side()
            if branch is untaken and builder.findings[found:]:  # As in `x[5] if n > 5 else 0`, where n is known.
                del builder.findings[found:]
            else:
                values.append(value)
        if len(values) == 1:
            self.moved[taken := branches[not holds]] = builder.block
            builder.block.nodes += taken.nodes
            return values[0]
        self.other_sides |= dict(zip(branches, reversed(branches), strict=True))
        widest = widest_literal(each.dtype or "" for each in values if each.is_literal)
        if not any(branch.nodes for branch in branches) and all(map(_is_number, values)):
            return self.literal_choice(holds, values, widest, origin)
        default = Value(literal_default(widest, builder.default_float), ())
        model = next((each for each in values if not each.is_literal), default)
        for branch, value in zip(branches, values, strict=True):
            with self.inside(branch):
                branch.results = [builder.as_tensor_like(value, model, origin)]
            self.optional |= branch.own_values()
        output = self.merged(*(branch.results[0] for branch in branches))
        builder.add(Conditional(origin, outputs=[output], test=holds, branches=branches))
        return output

    def literal_choice(self, holds: Scalar, values: Sequence[Value], dtype: str, origin: Origin) -> Value:
        """A choice between two numbers is a literal too, as in `x * (0.5 if c else 2)`."""
        numbers = [symbols.apply("*", each.element(0), 1.0 if dtype == "float32" else 1) for each in values]
        return Value(dtype, (), None, (self.builder.spill_if_deep(symbols.choose(holds, *numbers), origin),), True)

    def merged(self, one: Value, other: Value) -> Value:
        """A size that differs between the sides, or that only they can tell, is read back from the result."""
        if one.dtype and other.dtype and one.dtype != other.dtype:
            message = f"one side is {one.dtype} and the other {other.dtype}"
            raise Problem("dtype_mismatch", message, "they must have the same dtype, so convert one with Cast")
        if one.shape is not None and other.shape is not None and len(one.shape) != len(other.shape):
            message = f"one side has shape {list(one.shape)} and the other {list(other.shape)}"
            raise Problem("shape_mismatch", message, "they must have the same rank, so use Fill or BroadcastTo")
        output = Value(one.dtype if other.dtype else None, None)
        if one.shape is not None and other.shape is not None:
            output.shape = tuple(
                size if size == twin and self.optional.isdisjoint(getattr(size, "sources", ())) else output.dim(axis)
                for axis, (size, twin) in enumerate(zip(one.shape, other.shape, strict=True))
            )
        return output


def _is_harmless(block: Block) -> bool:
    """Whether it is arithmetic on single floats, which no one can tell has run. A demand would unfuse a loop."""
    return all(node.deferred.is_harmless if isinstance(node, Demand) else _cannot_fail(node) for node in block.nodes)


def _cannot_fail(node: Node) -> bool:
    if not isinstance(node, KernelNode) or node.conditions or node.spec.stateful or not node.spec.traits.broadcast:
        return False
    # An op that takes integers too raises its faults for them alone.
    is_for_floats = not any("int32" in port.dtypes for port in node.spec.inputs.values())
    gives_floats = all(each.shape == () and each.dtype in dtypes.FLOATS for each in node.outputs)
    return gives_floats and not is_sampler(node.spec) and not (node.spec.raises and is_for_floats)


def _is_number(value: Value) -> bool:
    return value.is_literal and value.shape == () and dtypes.KINDS[value.dtype or ""] in ("int", "float")
