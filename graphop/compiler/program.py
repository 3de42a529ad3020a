"""The flat program that the runtime walks, and the wording of its failures.

An instruction is an opcode and four numbers. With r for a register and s for a slot:

    kernel, pack, carry, append, python, seed   step
    region, defer, loop   region instruction         group     step step_of_scatter
    compute   r_result r_left r_right operation      choose    r_result r_test r_yes r_no
    dim       r_result s_tensor axis                 element   r_result s_tensor index
    guard     r_test                                 require   r_test condition
    share     s_target s_source                      release   s_tensor
    jump_if   r_test instruction                     progress  r_done r_total

`region` and `loop` run a region and jump to the instruction, or go straight on if the sizes do not suit it. `defer`
leaves the region to be pulled by the kernel that reads its results.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphop._kernels import Kernel, runtime
from graphop.base.dtypes import Array
from graphop.base.errors import Problem
from graphop.compiler.feeds import Guards
from graphop.compiler.nodes import KernelNode, Loop, Node, Pack, SeedTest
from graphop.compiler.region_tables import RegionTable
from graphop.spec.checking import fill_in
from graphop.spec.evaluator import Condition, show
from graphop.spec.symbols import Scalar, Symbol, Value

Instruction = tuple[int, int, int, int, int]


class Slot(NamedTuple):
    dtype: str | None
    rank: int | None
    constant: Array | None = None


class Step(NamedTuple):
    node: Node
    inputs: Sequence[int | None]
    outputs: Sequence[int]
    operands: Sequence[int] = ()
    kernel: Kernel | None = None
    attrs: Sequence[tuple[bytes, tuple[int | float, ...]]] = ()
    stream: Array | None = None
    overwrites: int = -1


class RegionCode(NamedTuple):
    table: RegionTable
    step: int  # Holds its timings.
    slots: Sequence[int]  # Of each local.
    members: Sequence[tuple[int, Sequence[Instruction]]]  # Each one's step, and the instructions to run before it.
    guards: Sequence[int]  # The registers of the conditions that must hold beforehand.
    sizes: Sequence[int]  # The registers that its shapes depend on.
    targets: Sequence[int]  # The slots of a loop's outputs.
    rounds: int  # A loop's register.


@dataclass(eq=False)
class Program:
    instructions: list[Instruction] = field(default_factory=list)
    registers: list[int | float] = field(default_factory=list)  # Their first values.
    slots: list[Slot] = field(default_factory=list)  # The inputs' come first.
    steps: list[Step] = field(default_factory=list)
    regions: list[RegionCode] = field(default_factory=list)
    conditions: list[tuple[Node, Condition]] = field(default_factory=list)
    inputs: list[int | None] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)  # The slots that a run to the end does not release.
    strided: set[int] = field(default_factory=set)  # The inputs that need not be contiguous.
    guards: list[Scalar] = field(default_factory=list)
    slot_of: dict[Value, int] = field(default_factory=dict)

    def accepts(self, arrays: Sequence[Array | None]) -> bool:
        """Whether its guards hold for these inputs."""
        by_slot = dict(zip(self.inputs, arrays, strict=True))
        known = Guards({value: by_slot[slot] for value, slot in self.slot_of.items() if slot in by_slot})
        try:
            return all(known.specialize(guard) for guard in self.guards if isinstance(guard, Symbol))
        except Problem:
            return False

    def explain(self, frame: Any) -> Exception:
        """The error to raise for a frame that has just failed."""
        index: int | None = frame.failed_condition()
        if index is not None:
            node, condition = self.conditions[index]
            problem = condition.problem(partial(self._read, frame))
        else:
            place, *fault = frame.fault()
            step: Step = self.steps[place]
            node, problem = step.node, self._fault(frame, step, *fault)
        return problem.input_error(str(node.origin), node.origin.location)

    def _read(self, frame: Any, symbol: Symbol) -> Scalar:
        value, index = symbol.operands
        if value not in self.slot_of:
            return symbol
        if symbol.operation == "dim":
            return int(frame.shape(self.slot_of[value])[index])
        array = frame.array(self.slot_of[value])
        return array.item(index) if array is not None and index < array.size else symbol

    def _fault(self, frame: Any, step: Step, code: str, position: int, port: int, axes: int, detail: int) -> Problem:
        node, write = step.node, partial(show, known=partial(self._read, frame))
        if code == "allocation_limit":
            return _allocation_problem(detail, [write(value.shape) for value in node.outputs if value.shape])
        if isinstance(node, SeedTest):
            is_batch = len(frame.shape(step.inputs[0])) > 1
            return _reuse_problem(
                node, self.steps[detail].node, f"row {position} of its seed" if is_batch else "its seed"
            )
        if isinstance(node, Loop):
            label = node.labels[[self.slot_of[value] for value in node.outputs].index(step.outputs[0])]
            now, before = frame.shape(step.inputs[0]), frame.shape(step.outputs[0])[code == "collect_changed" :]
            reshaped = f"went from shape {list(before)} to {list(now)}"
            change = reshaped if now != before else f"became {frame.array(step.inputs[0]).dtype}"
            return Problem(code, f"{label} must keep its dtype and shape, but {change}")
        if isinstance(node, Pack):
            if (number := write(node.elements[detail])) == "?":
                return Problem("bad_arithmetic", "arithmetic on dimensions divides by zero or overflows")
            return Problem(code, f"{number} does not fit {node.outputs[0].dtype}", "use Cast, or a wider dtype")
        assert isinstance(node, KernelNode)
        facts: dict[str, Any] = {"row": position, "detail": detail}
        if 0 <= port < len(step.inputs) and step.inputs[port] is not None:
            name = node.names.get(f"port {node.ports[port]}", node.ports[port])  # In a body, the outer op's.
            facts |= _item_facts(frame, name, step.inputs[port], axes, position)
        text = node.spec.raises.get(code, "{where} is at fault")
        return Problem(
            code, fill_in(text, dict.fromkeys(["where", "found", "previous"], "?") | node.names | facts, write)
        )


def _item_facts(frame: Any, port: str, slot: int | None, axes: int, position: int) -> dict[str, str]:
    shape = frame.shape(slot)
    leading = shape[: axes if axes >= 0 else None]
    if not 0 <= position < math.prod(leading):
        return {"where": port, "index": ""}
    place = [int(index) for index in np.unravel_index(position, leading)] if leading else ""
    facts, size = {"where": f"{port}{place}", "index": str(place)}, math.prod(shape[len(leading) :])
    for name, index in {"found": position, "previous": max(position - 1, 0)}.items():
        if (item := frame.elements(slot, index * size, size)) is not None:
            item = item.reshape(shape[len(leading) :])
            facts[name] = np.array2string(item, separator=", ", threshold=16, formatter={"all": str})
    return facts


def _reuse_problem(test: Node, earlier: Node, seed: str) -> Problem:
    twin = earlier.origin
    user = "it, in an earlier round or row" if earlier is test else f"{twin} at {twin.location}"
    fix = "give each draw its own with FoldIn, or leave the seed out, or set same_seed: true if it is meant"
    return Problem("seed_reused", f"{seed} has already been used by {user}, so the draws are correlated", fix)


def _allocation_problem(size: int, shapes: list[str]) -> Problem:
    limit = runtime.get_allocation_limit()
    needed = "more bytes than 64 bits can count" if size == 2**63 - 1 else f"{size:,} bytes"
    reason = f"past the allocation limit of {limit:,} bytes" if size > limit else "more than the memory that is left"
    making = f"making shape {' and '.join(shapes)}" if shapes else "it"
    return Problem("allocation_limit", f"{making} needs {needed}, which is {reason}", "check the sizes")
