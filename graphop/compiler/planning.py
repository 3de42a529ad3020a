"""From a graph's definition to the programs that run it, one for each set of input dtypes and ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphop._kernels import runtime
from graphop.api.library import Library
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, GraphError, InputError, Problem
from graphop.compiler.assembler import assemble
from graphop.compiler.builder import Builder
from graphop.compiler.environment import compiling
from graphop.compiler.late import declared_value
from graphop.compiler.lowering import Context, Lowering
from graphop.compiler.nodes import Block, Origin
from graphop.compiler.passes import Schedule, fold_constants, schedule_block
from graphop.compiler.seeds import find_reused_seeds
from graphop.ir.model import Definition
from graphop.runtime.feeds import Feeds, Guards, input_error, misnamed
from graphop.runtime.program import Program
from graphop.runtime.streams import Streams
from graphop.spec.checking import Check
from graphop.spec.symbols import Value

Signature = tuple[tuple[str | None, int | None], ...]  # Each input's dtype and rank.


@dataclass
class Draft:
    """A definition, lowered for some inputs."""

    lowering: Lowering
    inputs: dict[str, Value]
    findings: list[Diagnostic]

    @property
    def signature(self) -> Signature:
        return tuple((each.dtype, None if each.shape is None else len(each.shape)) for each in self.inputs.values())


def lower(
    definition: Definition, library: Library, streams: Streams, arrays: Mapping[str, Array | None] | None = None
) -> Draft:
    """For these arrays or, without them, for all that the inputs' types allow, with every node checked."""
    spec = definition.spec
    if arrays is None:
        inputs = {name: declared_value(port, None, None) for name, port in spec.inputs.items()}
    else:
        inputs = {name: Value.of_rank(each.dtype.name, each.ndim) for name, each in arrays.items() if each is not None}
    findings: list[Diagnostic] = []
    guards = Guards({value: arrays and arrays[name] for name, value in inputs.items()})  # type: ignore[misc]
    lowering = Lowering(Builder(library, guards, streams, findings), keeps_dead_nodes=arrays is None)
    try:
        outputs = lowering.graph(definition, dict(inputs), Origin(f"graph {spec.name}", "", spec.location), Context({}))
        lowering.builder.block.results = list(outputs.values())
    except Problem as problem:
        findings.append(problem.diagnostic(spec.location))
    except RecursionError:
        message = "the nesting of calls, loops and subgraphs together is past Python's recursion limit"
        findings.append(Diagnostic("limit_exceeded", message, spec.location, "give some inner calls names as nodes"))
    return Draft(lowering, inputs, findings)


def check_graph(definition: Definition, library: Library, streams: Streams, found: Sequence[Diagnostic]) -> Draft:
    """Raises a GraphError for what the reader has found, and all that is wrong whatever the inputs."""
    draft = lower(definition, library, streams)
    builder, spec, findings = draft.lowering.builder, definition.spec, [*found, *draft.findings]
    for name, default in definition.defaults.items():
        given = {name: Value.of(default.array, default.dtype, default.is_literal)}
        others = {other: Value(None, None) for other in spec.inputs}
        for problem in Check(spec, {}, others | given).problems:
            findings.append(
                Diagnostic("bad_default", f"the default of {problem.message}", default.location, problem.fix)
            )
    findings += find_reused_seeds(builder.block, builder.sources, is_whole=not findings)
    if findings:
        raise GraphError(findings)
    return draft


class GraphRunner(runtime.Runner):  # type: ignore[misc]
    """Runs a definition for its outputs."""

    def __init__(self, definition: Definition, library: Library, streams: Streams | None, optimize: bool) -> None:
        self.definition, self.library, self.streams, self.optimize = definition, library, streams, optimize
        spec = definition.spec
        self.origin = Origin(f"graph {spec.name}", "", spec.location)
        self.spare: tuple[Signature, Program] | None = None
        defaults = [each.array.tolist() if (each := definition.defaults.get(name)) else None for name in spec.inputs]
        places = {name: place for place, name in enumerate(spec.inputs)}
        self._set_up(places, defaults, (), tuple(definition.outputs), streams, [])

    def adopt(self, draft: Draft) -> None:
        """Keeps what was lowered at load as the first run's program, if real inputs could not improve on it."""
        if not (draft.lowering.met_dead_nodes or draft.lowering.builder.has_late_nodes):
            self.spare = draft.signature, self.program(draft)

    def program(self, draft: Draft) -> Program:
        builder = draft.lowering.builder
        if self.optimize:
            fold_constants(builder.block, run_once)
        inputs = [draft.inputs.get(name) for name in self.definition.spec.inputs]
        return assemble(builder.block, inputs, builder.guards.tests, schedule_block if self.optimize else _unscheduled)

    def _plan(self, arranged: list[Any]) -> tuple[Program, bool]:
        spec = replace(self.definition.spec, outputs={})
        feeds = Feeds(spec, {}, arranged, self.origin)
        arrays = {name: each[0] if each else None for name, each in feeds.arrays.items()}
        signature = tuple((each.dtype.name, each.ndim) for each in arrays.values() if each is not None)
        is_reusable = not feeds.check.typing.depends_on_values
        if self.spare and self.spare[0] == signature and self.spare[1].accepts(list(arrays.values())):
            return self.spare[1], is_reusable
        with compiling():
            draft = lower(self.definition, self.library, self.streams or Streams(), arrays)
            if draft.findings:
                raise InputError("\n".join(map(str, draft.findings)), draft.findings[0].code)
            return self.program(draft), is_reusable

    def _refuse_names(self, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        problem = misnamed(self.definition.spec, len(args), list(kwargs))
        raise input_error([problem] if problem else [], self.origin)


def _unscheduled(_: Block) -> Schedule:
    return Schedule()


def run_once(block: Block) -> Sequence[Array]:
    results: Sequence[Array] = runtime.run_program(assemble(block))
    return results
