"""Narrows a graph to the nodes that a run asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphop.base.errors import Problem, suggest
from graphop.compiler.lowering import Result
from graphop.ir.model import Definition, Expression, Name, Pick, mentioned
from graphop.spec.model import Port, Spec
from graphop.spec.names import dimension_names, names_in


def select_outputs(definition: Definition, wanted: Sequence[str], nodes: Mapping[str, Result]) -> Definition:
    """The same graph with other outputs, in which the inputs that they do not need are optional."""
    spec = definition.spec
    given = [name for port in spec.inputs.values() for name in (port.name, *dimension_names(port))]
    choices: dict[str, dict[str, Expression]] = {name: {name: Name(name, spec.location)} for name in given}
    for name, node in definition.scope.nodes.items():
        whole, result = Name(name, node.location), nodes[name]
        parts = (
            {f"{name}.{part}": Pick(whole, part, node.location) for part in result} if isinstance(result, dict) else {}
        )
        choices |= {label: {label: part} for label, part in parts.items()}
        choices[name] = dict(parts) if len(parts) > 1 else {name: whole}
    choices |= {name: {name: expression} for name, expression in definition.outputs.items()}

    outputs: dict[str, Expression] = {}
    for name in wanted:
        if name not in choices:
            problem = Problem("unknown_output", f"there is no output or node {name}", suggest(name, choices))
            raise problem.input_error(f"graph {spec.name}", spec.location)
        outputs |= choices[name]
    ports = {name: port for name, port in spec.outputs.items() if name in outputs}
    used = definition.scope.needed_for(set(mentioned(*outputs.values())).union(*map(_names_in, ports.values())))
    needed = _needed_inputs(spec, used)
    inputs = {name: replace(port, optional=name not in needed) for name, port in spec.inputs.items()}
    return replace(definition, spec=replace(spec, inputs=inputs, outputs=ports), outputs=outputs)


def _names_in(port: Port) -> set[str]:
    dims = (dim for alternative in port.alternatives for dim in alternative.dims)
    return set().union(*map(names_in, dims))


def _needed_inputs(spec: Spec, used: set[str]) -> set[str]:
    needed = used & spec.inputs.keys()
    bound = {dimension for name in needed for dimension in dimension_names(spec.inputs[name])}
    for name, port in spec.inputs.items():
        if (used - bound - spec.inputs.keys()).intersection(dimension_names(port)):
            needed.add(name)
            bound.update(dimension_names(port))
    return needed | {other for name in needed for other in _names_in(spec.inputs[name]) if other in spec.inputs}
