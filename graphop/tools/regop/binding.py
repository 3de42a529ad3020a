"""Gives an imported op a body that calls the built-in which computes it."""

import ast
from collections.abc import Iterator
from typing import Any

from graphop.api.library import Library
from graphop.ir.catalog import BUILT_IN_PREFIX, find_spec
from graphop.runtime.runners import body_findings
from graphop.spec.model import Spec, python_name
from graphop.spec.reader import read_specs
from graphop.tools.regop.equivalents import CALLS, CONDITIONS, NEUTRAL_ATTRS
from graphop.tools.regop.reader import Imported
from graphop.tools.regop.stamps import BOUND_CONDITION
from graphop.tools.regop.yaml_text import to_yaml


def bound(op: Imported) -> Imported:
    """The op as it is, unless a built-in honours each of its ports and attrs, or it can refuse those that it cannot."""
    for written in _candidates(op.spec) if "body" not in op.document else ():
        if additions := _additions(op.spec, written):
            document = op.document | additions
            specs = read_specs(to_yaml(document), op.spec.location.file, [])
            if specs and not body_findings(specs[0], Library(specs[0])):
                return op._replace(document=document)
    return op


def _candidates(spec: Spec) -> Iterator[str]:
    # A name that ends in D marks the form that has attrs for some of the inputs.
    if call := CALLS.get(spec.name) or (spec.name.endswith("D") and CALLS.get(spec.name[:-1])):
        yield call
    if (built_in := find_spec(None, spec.name)) and list(built_in.inputs)[: len(spec.inputs)] == list(spec.inputs):
        yield f"{spec.name}({', '.join(map(python_name, spec.inputs))})"


def _additions(spec: Spec, written: str) -> dict[str, Any] | None:
    call = ast.parse(written, mode="eval").body
    assert isinstance(call, ast.Call)
    built_in, kind = (
        find_spec(None, ast.unparse(call.func)),
        spec.name if spec.name in CALLS else spec.name.removesuffix("D"),
    )
    if built_in is None or spec.graphs or not _has_dtypes_of(built_in, spec, call):
        return None
    used = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
    conditions = [CONDITIONS[kind]] if kind in CONDITIONS and written == CALLS[kind] else []
    conditions = [each.replace("size(axes)", "len(axes)") if "axes" in spec.attrs else each for each in conditions]
    for name, port in spec.inputs.items():
        if python_name(name) not in used:
            if not port.optional:
                return None
            conditions.append(f"{name} == null")
    neutral = NEUTRAL_ATTRS.get(kind, {})
    for name, attr in spec.attrs.items():
        if name in used:
            continue
        if name in neutral:
            conditions += [f"{name} == {neutral[name]}"] if neutral[name] else []
        elif name in built_in.attrs and built_in.attrs[name].type == attr.type:
            call.keywords.append(ast.keyword(python_name(name), ast.Name(name)))
        else:
            return None
    result = BUILT_IN_PREFIX + ast.unparse(call)
    picks = {ours: f"results.{theirs}" for ours, theirs in zip(spec.outputs, built_in.outputs, strict=True)}
    condition = {"check": " and ".join(conditions), "message": f"graphop's {built_in.name} cannot run this call"}
    return {
        **({"stateful": True} if built_in.stateful else {}),
        **({"require": {BOUND_CONDITION: condition}} if conditions else {}),
        "body": {"results": result} | picks if len(picks) > 1 else dict.fromkeys(picks, result),
    }


def _has_dtypes_of(built_in: Spec, spec: Spec, call: ast.Call) -> bool:
    """Whether each port allows some dtype that the built-in's does. It refuses the others when it is called."""
    inputs = {python_name(name): port for name, port in spec.inputs.items()}
    passed = zip(map(ast.unparse, call.args), built_in.inputs.values(), strict=False)
    pairs = [(inputs[name], port) for name, port in passed if name in inputs]
    pairs += zip(spec.outputs.values(), built_in.outputs.values(), strict=False)
    agree = all(ours.dynamic == theirs.dynamic and set(ours.dtypes) & set(theirs.dtypes) for ours, theirs in pairs)
    return agree and len(spec.outputs) == len(built_in.outputs)
