"""Flattens a plan into a program."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from graphop._kernels import runtime
from graphop.compiler.deferred import Deferred, Demand
from graphop.compiler.nodes import (
    Block,
    Conditional,
    Grouping,
    KernelNode,
    Loop,
    Node,
    Pack,
    PythonNode,
    Region,
    SeedTest,
    is_own_size,
)
from graphop.compiler.program import Instruction, Program, RegionCode, Slot, Step
from graphop.compiler.region_tables import Member, RegionTable, table_of_loop, table_of_region
from graphop.spec.evaluator import Condition
from graphop.spec.symbols import Scalar, Symbol, Value, choose, equal

_OPERATIONS = {name: code for code, name in enumerate(runtime.OPERATIONS)}
_ROUNDS_TO_REPAY = 6  # The sorting of a scatter's items.


def assemble(block: Block, inputs: Sequence[Value | None] = (), guards: Iterable[Scalar] = ()) -> Program:
    assembler = _Assembler()
    program = assembler.program
    program.inputs = assembler.slots(inputs)
    program.guards = list(guards)
    for guard in program.guards:
        assembler.emit("guard", assembler.register(guard))
    assembler.nodes(block.nodes)
    program.outputs = [assembler.slot(value) for value in block.results]
    assembler.emit("stop")
    slots = program.slot_of
    program.kept = [slot for value, slot in slots.items() if value.constant is None and value not in assembler.freed]
    contiguous = {*_contiguous_reads(block), *assembler.read_elements}
    program.strided = {slots[value] for value in inputs if value and value not in contiguous}
    slots |= {dropped: slots[twin] for dropped, twin in block.replaced.items() if twin in slots}
    return program


def _contiguous_reads(block: Block) -> Iterator[Value | None]:
    """Every value that something reads without heeding strides."""
    yield from block.results
    for node in block.nodes:
        for each in node.members if isinstance(node, Region) else [node]:
            if isinstance(each, KernelNode) and each.kernel.strided:
                ports = zip(each.ports, each.inputs, strict=True)
                yield from (value for port, value in ports if port not in each.kernel.strided)
            else:
                yield from each.inputs
        for inner in node.blocks:
            yield from _contiguous_reads(inner)


def _kernel_attrs(node: KernelNode) -> list[tuple[bytes, tuple[int | float, ...]]]:
    """The attrs that are a number or a list of them. A dtype, or a string that has choices, is coded as one."""
    coded = []
    for name, attr in node.spec.attrs.items():
        values = value if isinstance(value := node.attrs[name], tuple) else (value,)
        if any(isinstance(each, str) for each in values):
            places = {choice: place for place, choice in enumerate(attr.choices)}
            values = tuple(map((runtime.DTYPE_CODES if "dtype" in attr.type else places).get, values))
        if all(isinstance(each, int | float) for each in values):
            coded.append((name.encode(), values))
    return coded


@dataclass
class _Subroutine:
    start: int
    caller: int  # A register: where it was called from, or 0 if it has not run.
    exit: int  # The jump that is to lead to the next caller.


class _Assembler:
    def __init__(self) -> None:
        self.program = Program()
        self.code = self.program.instructions
        self.constants: dict[str, int] = {}
        self.computed: dict[Symbol, int] = {}  # The registers that are sure to be set at this point.
        self.tested: dict[Scalar, None] = {}
        self.step_of: dict[Node, int] = {}
        self.read_elements: set[Value] = set()
        self.subroutines: dict[Deferred, _Subroutine] = {}
        self.freed: set[Value] = set()
        self.consumers: set[Node] = set()  # Those that have yet to pull a region.
        self.unreleased: list[Value] = []  # Until they have, as the regions may read these.
        self.loop_depth = 0

    def emit(self, opcode: str, a: int = 0, b: int = 0, c: int = 0, d: int = 0) -> int:
        self.code.append((runtime.OPCODES[opcode], a, b, c, d))
        return len(self.code) - 1

    def land(self, jump: int) -> None:
        """Has that instruction jump to the next one emitted."""
        opcode, a, *_ = self.code[jump]
        self.code[jump] = opcode, a, len(self.code), 0, 0

    @contextmanager
    def may_not_run(self) -> Iterator[None]:
        computed, tested = len(self.computed), len(self.tested)
        yield
        while len(self.computed) > computed:
            self.computed.popitem()
        while len(self.tested) > tested:
            self.tested.popitem()

    def add_step(self, step: Step) -> int:
        self.program.steps.append(step)
        return len(self.program.steps) - 1

    def step(self, opcode: str, step: Step) -> None:
        self.emit(opcode, self.add_step(step))

    def slot(self, value: Value) -> int:
        program = self.program
        if value not in program.slot_of:
            program.slot_of[value] = len(program.slots)
            program.slots.append(Slot(value.dtype, None if value.shape is None else len(value.shape), value.constant))
        return program.slot_of[value]

    def slots(self, values: Iterable[Value | None]) -> list[Any]:
        return [None if value is None else self.slot(value) for value in values]

    def new_register(self, first: int | float = 0) -> int:
        self.program.registers.append(first)
        return len(self.program.registers) - 1

    def register(self, scalar: Scalar) -> int:
        """Where the scalar is, after emitting whatever is needed to compute it."""
        if not isinstance(scalar, Symbol):
            if repr(scalar) not in self.constants:
                self.constants[repr(scalar)] = self.new_register(scalar)
            return self.constants[repr(scalar)]
        if scalar not in self.computed:
            operation, operands, result = scalar.operation, scalar.operands, self.new_register()
            if operation in ("dim", "element"):
                self.emit(operation, result, self.slot(operands[0]), operands[1])
                self.read_elements.update(operands[:1] if operation == "element" else ())
            elif operation == "if":
                self.emit("choose", result, *map(self.register, operands))
            else:
                self.compute(operation, result, self.register(operands[0]), self.register(operands[-1]))
            self.computed[scalar] = result
        return self.computed[scalar]

    def compute(self, operation: str, result: int, left: int, right: int) -> None:
        self.emit("compute", result, left, right, _OPERATIONS[operation])

    def require(self, node: Node, conditions: Iterable[Condition]) -> None:
        for condition in conditions:
            if condition.test not in self.tested:
                self.tested[condition.test] = None
                self.emit("require", self.register(condition.test), len(self.program.conditions))
                self.program.conditions.append((node, condition))

    def nodes(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self.require(node, node.conditions)
            if isinstance(node, KernelNode):
                self.emit("kernel", self.kernel_step(node))
                self.consumers.discard(node)
            elif isinstance(node, Pack):
                self.emit("pack", self.pack_step(node))
            elif isinstance(node, PythonNode):
                sizes = list(map(self.register, node.sizes))
                self.step("python", Step(node, self.slots(node.inputs), self.slots(node.outputs), sizes))
            elif isinstance(node, SeedTest):
                self.step("seed", Step(node, self.slots(node.inputs), ()))
            elif isinstance(node, Region):
                self.region(node)
            elif isinstance(node, Loop):
                self.loop(node)
            elif isinstance(node, Conditional):
                self.conditional(node)
            elif isinstance(node, Grouping):
                for twin, value in zip(self.slots(node.outputs), self.slots(node.inputs), strict=True):
                    self.emit("share", twin, value)
            elif isinstance(node, Deferred):
                self.deferred(node)
            elif isinstance(node, Demand):
                self.demand(self.subroutines[node.deferred])
            self.freed.update(node.dying)
            self.unreleased += node.dying
            if not self.consumers:
                self.release(dict.fromkeys(self.unreleased))
                self.unreleased = []

    def release(self, values: Iterable[Value]) -> None:
        for value in values:
            self.emit("release", self.slot(value))

    def kernel_step(self, node: KernelNode) -> int:
        """A region and its fallback share their steps."""
        if node not in self.step_of:
            inputs, outputs, sizes = self.slots(node.inputs), self.slots(node.outputs), map(self.register, node.sizes)
            overwrites = node.overwritten if node.is_in_place and node.overwritten is not None else -1
            step = Step(node, inputs, outputs, list(sizes), node.kernel, _kernel_attrs(node), node.stream, overwrites)
            self.step_of[node] = self.add_step(step)
        return self.step_of[node]

    def pack_step(self, node: Pack) -> int:
        scalars = [*(node.outputs[0].shape or ()), *node.scalars()]
        return self.add_step(Step(node, (), self.slots(node.outputs), list(map(self.register, scalars))))

    def conditional(self, node: Conditional) -> None:
        def branch(block: Block) -> None:
            with self.may_not_run():
                self.nodes(block.nodes)
            for output, result in zip(node.outputs, block.results, strict=True):
                self.emit("share", self.slot(output), self.slot(result))
            self.release(block.own_values().intersection(block.results))

        if_true = self.emit("jump_if", self.register(node.test))
        branch(node.branches[1])
        done = self.emit("jump_if", self.register(1))
        self.land(if_true)
        branch(node.branches[0])
        self.land(done)

    def deferred(self, node: Deferred) -> None:
        """Its block becomes a subroutine, which the run jumps over."""
        caller, zero = self.new_register(), self.register(0)
        self.compute("+", caller, zero, zero)
        past = self.emit("jump_if", self.register(1))
        with self.may_not_run():
            self.nodes(node.block.nodes)
        self.subroutines[node] = _Subroutine(past + 1, caller, self.emit("jump_if", self.register(1)))
        self.land(past)

    def demand(self, subroutine: _Subroutine) -> None:
        """The subroutine returns to its first caller's code, which passes on to the next unless it was the one."""
        done = self.emit("jump_if", subroutine.caller)
        number, is_other = self.register(done), self.new_register()
        self.compute("+", subroutine.caller, number, self.register(0))
        self.emit("jump_if", self.register(1), subroutine.start)
        self.land(subroutine.exit)
        self.compute("-", is_other, subroutine.caller, number)
        subroutine.exit = self.emit("jump_if", is_other)
        self.land(done)

    def region(self, region: Region) -> None:
        """If the sizes do not suit it, the run goes on into its fallback."""
        done = self.emit("defer" if region.consumer else "region", self.region_code(table_of_region(region)))
        if region.consumer:
            self.consumers.add(region.consumer)
        self.nodes(region.fallback)
        self.land(done)

    def region_code(self, table: RegionTable, targets: Sequence[int] = (), rounds: int = -1) -> int:
        """Computes the sizes and conditions that are known before the region runs."""
        guards: dict[int, None] = {}
        sizes: dict[int, None] = {}
        for member in table.members:
            node = member.node
            for condition in node.conditions if member.kind != "copy" else ():
                if condition.test not in self.tested and table.is_known_before(condition.test):
                    guards[self.register(condition.test)] = None
            if isinstance(node, KernelNode):
                sizes |= dict.fromkeys(self.register(size) for size in node.sizes if isinstance(size, Symbol))
        members = [self.member_code(table, member) for member in table.members]
        slots = [self.slot(local.value) for local in table.locals]
        step = self.add_step(Step(table.node, (), ()))
        self.program.regions.append(RegionCode(table, step, slots, members, list(guards), list(sizes), targets, rounds))
        return len(self.program.regions) - 1

    def member_code(self, table: RegionTable, member: Member) -> tuple[int, list[Instruction]]:
        """Its step, if any, and the instructions for what it computes from elements that change in a loop."""
        node, around, step = member.node, self.code, -1
        if member.kind == "copy":
            return step, []
        self.code = code = list[Instruction]()
        with self.may_not_run():  # It may be in a branch.
            self.require(node, (each for each in node.conditions if not table.is_known_before(each.test)))
            if member.kind == "jump":
                self.emit("jump_if", self.register(member.test), member.target)
            elif isinstance(node, KernelNode):
                step = self.kernel_step(node)
            elif isinstance(node, Pack):
                # The other kinds need only its shape.
                step = self.pack_step(node if member.kind == "scalars" else Pack(node.origin, (), node.outputs))
        self.code = around
        return step, code

    def loop(self, loop: Loop) -> None:
        """The outputs hold the carries between rounds, and hand them to the body so that it is their only owner."""
        lasts, rounds = self.slots(loop.outputs[: len(loop.inputs)]), self.register(loop.rounds)
        for last, first in zip(lasts, self.slots(loop.inputs), strict=True):
            self.emit("share", last, first)
        for stack in loop.stacks:
            self.empty_stack(loop, stack)
        reads = loop.reads()
        self.release(
            value for value in loop.dying if value in loop.inputs and reads.count(value) == loop.inputs.count(value)
        )
        is_empty = self.new_register()
        self.compute("<=", is_empty, rounds, self.register(0))
        skip = self.emit("jump_if", is_empty)
        self.loop_depth += 1
        with self.may_not_run():
            self.nodes(loop.invariants.nodes)
            exits = []
            if loop.is_region:
                exits.append(self.emit("loop", self.region_code(table_of_loop(loop), self.slots(loop.outputs), rounds)))
                self.program.regions[-1].table.is_outermost = self.loop_depth == 1
            for jump in exits + self.rounds(loop, rounds):
                self.land(jump)
            self.release(loop.invariants.results)
        self.loop_depth -= 1
        self.land(skip)

    def empty_stack(self, loop: Loop, stack: Value) -> None:
        sizes = [0 if is_own_size(size, stack) else size for size in (stack.shape or (0,))[1:]]
        # Made apart, since a stack of unknown rank or dtype still has the layout of the last time.
        empty = Value(stack.dtype, (0, *sizes))
        # If the body runs, it is for its checks to refuse a bad size.
        sizes = [choose(equal(loop.rounds, 0), size, 0) for size in sizes]
        self.step("pack", Step(loop, (), [self.slot(empty)], list(map(self.register, [0, *sizes]))))
        self.emit("share", self.slot(stack), self.slot(empty))
        self.release([empty])

    def rounds(self, loop: Loop, rounds: int) -> list[int]:
        """Runs the body node by node, at least once. Gives the jumps out of it."""
        body, carries = loop.body, len(loop.inputs)
        index, *carried = body.parameters
        lasts, stacks = self.slots(loop.outputs[:carries]), self.slots(loop.stacks)
        zero, one = self.register(0), self.register(1)
        counter, has_more, has_until = self.new_register(), self.new_register(), len(body.results) > len(loop.outputs)
        self.compute("+", counter, zero, zero)
        top = len(self.code)
        if self.loop_depth == 1:
            self.emit("progress", counter, rounds)
        if index in body.reads():
            self.step("pack", Step(Pack(loop.origin, (), [index], (), [2**31]), (), [self.slot(index)], [counter]))
        for value, last in zip(carried, lasts, strict=True):
            self.emit("share", self.slot(value), last)
            self.emit("release", last)
        self.nodes(body.nodes)
        for last, value in zip(lasts, body.results, strict=False):
            self.step("carry", Step(loop, [self.slot(value)], [last]))
        for stack, value in zip(stacks, body.results[carries:], strict=False):
            self.step("append", Step(loop, [self.slot(value)], [stack], [counter, one if has_until else rounds]))
        is_done = self.register(body.results[-1].element(0)) if has_until else zero
        made = body.own_values() - {index}
        self.release(value for value in dict.fromkeys([*body.results, *carried]) if value in made)
        self.compute("+", counter, counter, one)
        exits = [self.emit("jump_if", is_done)] if has_until else []
        self.compute("<", has_more, counter, rounds)
        for node in loop.invariants.nodes:
            if isinstance(node, Grouping):
                self.grouping(node, counter, rounds, _ROUNDS_TO_REPAY if has_until else 1)
        self.emit("jump_if", has_more, top)
        return exits

    def grouping(self, node: Grouping, counter: int, rounds: int, after: int) -> None:
        """Sorts `after` so many rounds, if enough may follow."""
        is_other_round, are_few = self.new_register(), self.new_register()
        self.compute("-", is_other_round, counter, self.register(after))
        self.compute("<", are_few, rounds, self.register(after + _ROUNDS_TO_REPAY))
        skips = [self.emit("jump_if", test) for test in (is_other_round, are_few)]
        twins = self.slots(node.outputs)
        self.emit("group", self.add_step(Step(node, twins, twins)), self.step_of[node.scatter])
        for skip in skips:
            self.land(skip)
