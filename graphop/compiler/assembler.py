"""Flattens a plan into a program."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from graphop._kernels import runtime
from graphop.compiler.nodes import Block, KernelNode, Loop, Node, Pack, PythonNode, is_own_size
from graphop.compiler.passes import Schedule
from graphop.runtime.program import Program, Slot, Step
from graphop.spec.symbols import Scalar, Symbol, Value, choose, equal

_OPCODES = {name: code for code, name in enumerate(runtime.OPCODES)}
_OPERATIONS = {name: code for code, name in enumerate(runtime.OPERATIONS)}


def assemble(
    block: Block,
    inputs: Sequence[Value | None] = (),
    guards: Iterable[Scalar] = (),
    schedule: Callable[[Block], Schedule] = lambda _: Schedule(),
) -> Program:
    assembler = _Assembler(schedule)
    program = assembler.program
    program.inputs = assembler.slots(inputs)
    program.guards = list(guards)
    for guard in program.guards:
        assembler.emit("guard", assembler.register(guard))
    assembler.block(block)
    program.outputs = [assembler.slot(value) for value in block.results]
    assembler.emit("stop")
    return program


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


class _Assembler:
    def __init__(self, schedule: Callable[[Block], Schedule]) -> None:
        self.program, self.schedule = Program(), schedule
        self.constants: dict[str, int] = {}
        self.computed: dict[Symbol, int] = {}  # The registers that are sure to be set at this point.
        self.tested: dict[Scalar, None] = {}
        self.step_of: dict[Node, int] = {}
        self.loop_depth = 0

    def emit(self, opcode: str, a: int = 0, b: int = 0, c: int = 0, d: int = 0) -> None:
        self.program.instructions.append((_OPCODES[opcode], a, b, c, d))

    def step(self, opcode: str, step: Step) -> None:
        self.step_of[step.node] = len(self.program.steps)
        self.emit(opcode, len(self.program.steps))
        self.program.steps.append(step)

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
            elif operation == "if":
                self.emit("choose", result, *map(self.register, operands))
            else:
                self.compute(operation, result, self.register(operands[0]), self.register(operands[-1]))
            self.computed[scalar] = result
        return self.computed[scalar]

    def compute(self, operation: str, result: int, left: int, right: int) -> None:
        self.emit("compute", result, left, right, _OPERATIONS[operation])

    def block(self, block: Block) -> None:
        schedule = self.schedule(block)
        for node in block.nodes:
            for condition in node.conditions:
                if condition.test not in self.tested:
                    self.tested[condition.test] = None
                    self.emit("require", self.register(condition.test), len(self.program.conditions))
                    self.program.conditions.append((node, condition))
            if isinstance(node, KernelNode):
                self.kernel(node, schedule)
            elif isinstance(node, Pack):
                scalars = [*(node.outputs[0].shape or ()), *node.scalars()]
                self.step("pack", Step(node, (), self.slots(node.outputs), list(map(self.register, scalars))))
            elif isinstance(node, PythonNode):
                self.step("python", Step(node, self.slots(node.inputs), self.slots(node.outputs)))
            elif isinstance(node, Loop):
                self.loop(node, schedule.dying.get(node, []))
            self.release(schedule.dying.get(node, ()))

    def release(self, values: Iterable[Value]) -> None:
        for value in values:
            self.emit("release", self.slot(value))

    def kernel(self, node: KernelNode, schedule: Schedule) -> None:
        step = Step(
            node,
            self.slots(node.inputs),
            self.slots(node.outputs),
            list(map(self.register, node.sizes)),
            node.kernel,
            _kernel_attrs(node),
            node.stream,
            node.overwritten if node in schedule.in_place and node.overwritten is not None else -1,
            [self.step_of[inner] for inner in schedule.fused.get(node, ())],
        )
        self.step("defer" if node in schedule.consumers else "kernel", step)

    def loop(self, loop: Loop, dying: list[Value]) -> None:
        """The outputs hold the carries between rounds, and hand them to the body so that it is their only owner."""
        body, carries = loop.body, len(loop.inputs)
        index, *carried = body.parameters
        lasts, stacks = self.slots(loop.outputs[:carries]), self.slots(loop.stacks)
        rounds, zero, one = self.register(loop.rounds), self.register(0), self.register(1)
        for last, first in zip(lasts, self.slots(loop.inputs), strict=True):
            self.emit("share", last, first)
        for stack in loop.stacks:
            sizes = [0 if is_own_size(size, stack) else size for size in (stack.shape or (0,))[1:]]
            # Made apart, since a stack of unknown rank or dtype still has the layout of the last time.
            empty = Value(stack.dtype, (0, *sizes))
            # If the body runs, it is for its checks to refuse a bad size.
            sizes = [choose(equal(loop.rounds, 0), size, 0) for size in sizes]
            self.step("pack", Step(loop, (), [self.slot(empty)], list(map(self.register, [0, *sizes]))))
            self.emit("share", self.slot(stack), self.slot(empty))
            self.release([empty])
        reads = loop.reads()
        self.release(value for value in dying if value in loop.inputs and reads.count(value) == 1)
        counter, is_over, has_until = self.new_register(), self.new_register(), len(body.results) > len(loop.outputs)
        self.compute("+", counter, zero, zero)

        top, computed, tested = len(self.program.instructions), len(self.computed), len(self.tested)
        self.compute("<=", is_over, rounds, counter)
        exits = [(len(self.program.instructions), is_over)]
        self.emit("jump_if")
        if not self.loop_depth:
            self.emit("progress", counter, rounds)
        if index in body.results or any(index in node.reads() for node in body.nodes):
            self.step("pack", Step(Pack(loop.origin, (), [index], (), [2**31]), (), [self.slot(index)], [counter]))
        for value, last in zip(carried, lasts, strict=True):
            self.emit("share", self.slot(value), last)
            self.emit("release", last)
        self.loop_depth += 1
        self.block(body)
        self.loop_depth -= 1
        for last, value in zip(lasts, body.results, strict=False):
            self.step("carry", Step(loop, [self.slot(value)], [last]))
        for stack, value in zip(stacks, body.results[carries:], strict=False):
            self.step("append", Step(loop, [self.slot(value)], [stack], [counter, one if has_until else rounds]))
        is_done = self.register(body.results[-1].element(0)) if has_until else zero
        made = body.own_values() - {index}
        self.release(value for value in dict.fromkeys([*body.results, *carried]) if value in made)
        self.compute("+", counter, counter, one)
        if has_until:
            exits.append((len(self.program.instructions), is_done))
            self.emit("jump_if")
        self.emit("jump_if", one, top)

        for place, test in exits:
            self.program.instructions[place] = (_OPCODES["jump_if"], test, len(self.program.instructions), 0, 0)
        # The body may not have run at all.
        while len(self.computed) > computed:
            self.computed.popitem()
        while len(self.tested) > tested:
            self.tested.popitem()
