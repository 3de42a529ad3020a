"""From a graph or an op call to the program that runs it, for one set of input dtypes and ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphop._kernels import runtime
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, GraphError, Problem
from graphop.compiler.assembler import assemble
from graphop.compiler.builder import Builder, CallSite, Environment
from graphop.compiler.feeds import Guards
from graphop.compiler.lowering import Lowering
from graphop.compiler.nodes import Block, Origin
from graphop.compiler.passes import run_passes
from graphop.compiler.program import Program
from graphop.compiler.python_steps import declared_value
from graphop.compiler.seeding import seed_inputs
from graphop.compiler.seeds import find_reused_seeds
from graphop.ir.budget import TooLarge
from graphop.ir.model import Definition
from graphop.spec.attrs import bind_attrs
from graphop.spec.built_in import built_in_spec
from graphop.spec.checking import Check
from graphop.spec.evaluator import Unknown
from graphop.spec.inference import Argument
from graphop.spec.seeds import as_seed
from graphop.spec.symbols import Value

Signature = tuple[tuple[str | None, int | None], ...]  # Each input's dtype and rank.


@dataclass
class Draft:
    """A definition, lowered for some inputs."""

    lowering: Lowering
    inputs: dict[str, Value]
    findings: list[Diagnostic]
    seeds: Sequence[str] = ()  # The inputs that reach a seed port.
    warnings: list[Diagnostic] = field(default_factory=list)

    @property
    def signature(self) -> Signature:
        return tuple((each.dtype, None if each.shape is None else len(each.shape)) for each in self.inputs.values())


def lower(definition: Definition, environment: Environment, arrays: Mapping[str, Array | None] | None = None) -> Draft:
    """For these arrays or, without them, for all that the inputs' types allow, with every node checked."""
    spec = definition.spec
    if arrays is None:
        inputs = {name: declared_value(port, None, None) for name, port in spec.inputs.items()}
    else:
        inputs = {name: Value.of_rank(each.dtype.name, each.ndim) for name, each in arrays.items() if each is not None}
    findings: list[Diagnostic] = []
    guards = Guards({value: arrays and arrays[name] for name, value in inputs.items()})  # type: ignore[misc]
    lowering = Lowering(Builder(environment, guards, findings), keeps_dead_nodes=arrays is None)
    try:
        outputs = lowering.graph(definition, inputs, Origin(f"graph {spec.name}", "", spec.location))
        lowering.builder.block.results = list(outputs.values())
    except (Problem, TooLarge) as problem:
        findings.append(problem.diagnostic(spec.location))
    except RecursionError:
        message = "the nesting of calls, loops and subgraphs together is past Python's recursion limit"
        findings.append(Diagnostic("limit_exceeded", message, spec.location, "give some inner calls names as nodes"))
    return Draft(lowering, inputs, findings)


def check_graph(
    definition: Definition, environment: Environment, found: Sequence[Diagnostic], warns_of_same_seed: bool = False
) -> Draft:
    """Raises a GraphError for what the reader has found, and all that is wrong whatever the inputs."""
    draft = lower(definition, environment)
    builder, spec, findings = draft.lowering.builder, definition.spec, [*found, *draft.findings]
    draft.seeds = seed_inputs(spec, draft.inputs, builder)
    for name, default in definition.defaults.items():
        written = default.array.tolist()
        given = {name: Value.of(*take_in(as_seed(spec.inputs[name], written) if name in draft.seeds else written))}
        others = {other: Value(None, None) for other in spec.inputs}
        for problem in Check(spec, {}, others | given).problems:
            findings.append(
                Diagnostic("bad_default", f"the default of {problem.message}", default.location, problem.fix)
            )
    for finding in find_reused_seeds(builder, not findings, warns_of_same_seed):
        (findings if finding.severity == "error" else draft.warnings).append(finding)
    if findings:
        raise GraphError(findings)
    return draft


def lower_call(
    site: CallSite, environment: Environment, arrays: Mapping[str, Sequence[Array]], rounded_to: str | None
) -> tuple[Builder, list[Value | None]]:
    """An op call is a plan of one node. Also gives its inputs in line, with None after a dynamic port's tensors."""
    arguments: dict[str, Argument] = {}
    inputs: list[Value | None] = []
    known: dict[Value, Array] = {}
    for name, port in site.spec.inputs.items():
        values = {Value.of_rank(each.dtype.name, each.ndim): each for each in arrays[name]}
        known |= values
        arguments[name] = tuple(values) if port.dynamic else next(iter(values), None)
        inputs += [*values, None] if port.dynamic or not values else values
    builder = Builder(environment, Guards(known), [])
    try:
        lowering = Lowering(builder, keeps_dead_nodes=False)
        outputs = lowering.op(site, arguments)
        if rounded_to:
            cast, [wide] = built_in_spec("Cast"), outputs.values()
            assert isinstance(wide, Value)
            outputs = lowering.op(CallSite(cast, bind_attrs(cast, {"DstT": rounded_to}), site.origin), {"x": wide})
        groups = [(each,) if isinstance(each, Value) else each.tensors or () for each in outputs.values()]
        builder.block.results = [each for group in groups for each in group]
    except (Problem, TooLarge) as problem:
        builder.findings.append(problem.diagnostic(site.origin.location, str(site.origin)))
    return builder, inputs


def check_body(definition: Definition, environment: Environment) -> list[Diagnostic]:
    """What is wrong with an op's body whatever its inputs are, with its attrs at their defaults."""
    spec = definition.spec
    if any(attr.required for attr in spec.attrs.values()):
        return []
    site = CallSite(spec, bind_attrs(spec, {}), Origin(spec.name, "", spec.location))
    values = {name: declared_value(port, None, None) for name, port in spec.inputs.items()}
    arguments: dict[str, Argument] = {
        name: (each,) if spec.inputs[name].dynamic else each for name, each in values.items()
    }
    builder, check = Builder(environment, Guards({}), []), Check(spec, site.attrs, arguments)
    if check.problems:
        return []
    try:
        Lowering(builder, keeps_dead_nodes=False).body(definition, site, check, arguments, 0)
    except Unknown:
        return []
    except (Problem, TooLarge) as problem:
        builder.findings.append(problem.diagnostic(site.origin.location, str(site.origin)))
    return builder.findings


def build_program(builder: Builder, inputs: Sequence[Value | None], optimize: bool) -> Program:
    """Runs the passes and the assembler, for graphs and op calls alike."""
    run_passes(builder.block, optimize, run_once)
    return assemble(builder.block, inputs, builder.guards.tests)


def run_once(block: Block) -> Sequence[Array]:
    results: Sequence[Array] = runtime.run_program(assemble(block))
    return results
