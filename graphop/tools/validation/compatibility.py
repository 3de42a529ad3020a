"""Finds the changes between two versions of a signature that break a caller."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, Location, Problem, listing
from graphop.spec.describe import written
from graphop.spec.evaluator import UNKNOWN, Evaluator, Unknown
from graphop.spec.model import Attr, GraphParameter, Port, Spec
from graphop.spec.names import dimension_names
from graphop.text import expressions
from graphop.tools.validation.declarations import Declaration
from graphop.tools.validation.renaming import Renaming, clauses, covering, follows, is_open, renamed, renamed_dims

Change = tuple[str, str, Location]  # Its code, what changed, and where.


def breaking_changes(old: Declaration, new: Declaration) -> list[Diagnostic]:
    if not (old.spec and new.spec) or new.spec.version > old.spec.version:
        return []
    changes = list(_Comparison(old.spec, new.spec, is_graph=new.kind == "graph").changes())
    if old.stamp or new.stamp:
        changes += _moved_attrs(old.spec, new.spec)
    for name, value in new.defaults.items():
        if name in old.defaults:
            changes += _default_change(name, old.defaults[name], value, new.spec.inputs[name].location)
    fix = f"undo the change, or accept it with `version: {old.spec.version + 1}`"
    return [Diagnostic(code, f"{new.name}: {message}", place, fix) for code, message, place in changes]


def _moved_attrs(old: Spec, new: Spec) -> Iterator[Change]:
    """CANN reads an op's attrs by their index."""
    for before, (name, attr) in zip(old.attrs, new.attrs.items(), strict=False):
        if before != name and before in new.attrs:
            yield "reordered_attr", f"the attr {name} now stands where {before} did", attr.location
            break


def _default_change(name: str, before: object, after: object, place: Location) -> Iterator[Change]:
    if before != after and repr(before) != repr(after):  # NaN != NaN.
        yield "changed_default", f"the default of {name} was {written(before)}, and is now {written(after)}", place


def _dtype_source(port: Port) -> str:
    """A name that two ports share only if their dtypes must be equal."""
    return port.dtypes[0] if len(port.dtypes) == 1 else port.variable or f"that of {port.name}"


def _default(spec: Spec, attr: Attr) -> object:
    """One that follows a type variable goes by the first input to set it, as the variable's name may change."""
    follows_variable = attr.type == "dtype" and attr.default in spec.types
    setters = [name for name, port in spec.inputs.items() if follows_variable and port.variable == attr.default]
    return f"the dtype of {setters[0]}" if setters else attr.default


def _promoted(sources: Iterable[str]) -> str:
    return f"the one that holds {listing(sorted(sources), 'and')}"


def _output_dtype(spec: Spec, port: Port) -> str | None:
    """What sets an output's dtype, or None if only the kernel does."""
    variable = spec.types.get(port.variable or "")
    if variable and variable.promote:
        return _promoted(variable.promote)
    if port.variable in spec.attrs or len(port.dtypes) == 1:
        return port.variable if port.variable in spec.attrs else port.dtypes[0]
    is_bound = any(each.variable == port.variable for each in spec.inputs.values())
    return port.variable if is_bound else variable.default if variable else None


class _Comparison:
    def __init__(self, old: Spec, new: Spec, is_graph: bool) -> None:
        self.old, self.new, self.is_graph = old, new, is_graph
        self.renaming: Renaming = {name: ast.Name(name) for name in (*new.inputs, *new.attrs)}
        self.sources = {name: name for name in new.attrs if name in old.attrs}  # Of each new type variable's dtype.
        self.narrowed: set[str] = set()  # The type variables whose lost dtypes have been reported.

    def changes(self) -> Iterator[Change]:
        old, new = self.old, self.new
        if old.stateful != new.stateful:
            yield "changed_state", f"it is {'now' if new.stateful else 'no longer'} stateful", new.location
        yield from self.attr_changes()
        yield from self.port_lists("input", old.inputs, new.inputs)
        yield from self.port_lists("output", old.outputs, new.outputs)
        yield from self.port_lists("graph", old.graphs, new.graphs)
        for name, port in new.inputs.items():
            if name in old.inputs:
                yield from self.input_changes(old.inputs[name], port)
        self.renaming |= {name: ast.Name(source) for name, source in self.sources.items()}
        for name, port in new.outputs.items():
            if name in old.outputs and port.type and old.outputs[name].type:  # A graph need not declare one.
                yield from self.output_changes(old.outputs[name], port)
        yield from self.new_conditions()

    def attr_changes(self) -> Iterator[Change]:
        for name in self.old.attrs:
            if name not in self.new.attrs:
                yield "removed_attr", f"the attr {name} was removed", self.new.location
        for name, attr in self.new.attrs.items():
            before = self.old.attrs.get(name)
            if attr.required and not (before and before.required):
                yield "new_required_attr", f"the attr {name} is now required", attr.location
            if before:
                yield from self.changes_to_attr(before, attr)

    def changes_to_attr(self, old: Attr, new: Attr) -> Iterator[Change]:
        name, place = new.name, new.location
        if new.type not in (old.type, old.type.replace("int", "float")):
            yield "changed_attr_type", f"the attr {name} was {old.type}, and is now {new.type}", place
            return
        if not (old.required or new.required):
            yield from _default_change(name, _default(self.old, old), _default(self.new, new), place)
        lost = [written(choice) for choice in old.choices if choice not in new.choices]
        if new.choices and (lost or not old.choices):
            self.narrowed.add(name)
            change = f"no longer allows {listing(lost)}" if lost else f"now allows only {written(new.choices)}"
            yield "removed_dtype" if "dtype" in new.type else "removed_choice", f"the attr {name} {change}", place

    def port_lists(
        self, kind: str, old: Mapping[str, Port | GraphParameter], new: Mapping[str, Port | GraphParameter]
    ) -> Iterator[Change]:
        renames = {one: other for one, other in zip(old, new, strict=False) if one not in new and other not in old}
        for name, port in old.items():
            if name in renames:
                yield "renamed_port", f"the {kind} {name} was renamed {renames[name]}", new[renames[name]].location
            elif name not in new:
                yield "removed_port", f"the {kind} {name} was removed", self.new.location
            elif port.dynamic != new[name].dynamic:
                change = "is no longer" if port.dynamic else "is now"
                yield "changed_dynamic", f"the {kind} {name} {change} a list", new[name].location
        if self.is_graph and kind == "output":
            return  # A graph's results go by name.
        kept = [renames.get(name, name) for name in old if name in new or name in renames]
        for before, (name, port) in zip(kept, new.items(), strict=False):
            if before != name:
                yield "reordered_port", f"the {kind} {name} now stands where {before} did", port.location
                break
        for name, port in new.items():
            if name not in kept and kind == "output":
                yield "new_output", f"the new output {name} changes what a call returns", port.location
            elif name not in kept and not (isinstance(port, Port) and port.optional):
                yield "new_required_input", f"the new {kind} {name} is required", port.location

    def input_changes(self, old: Port, new: Port) -> Iterator[Change]:
        if old.optional and not new.optional:
            yield "new_required_input", f"the input {new.name} is no longer optional", new.location
        elif old.default is not None:
            yield from _default_change(new.name, old.default, new.default, new.location)
        yield from self.lost_dtypes(old, new)
        if new.variable and len(new.dtypes) > 1:
            source = self.sources.setdefault(new.variable, _dtype_source(old))
            if source != _dtype_source(old):
                message = f"{new.name} must now have the same dtype as all else that uses {new.variable}"
                yield "removed_dtype", message, new.location
            before, after = self.old.types.get(old.variable or ""), self.new.types.get(new.variable)
            if before and after and before.default:
                yield from _default_change(after.name, before.default, after.default, after.location)
        elif new.variable:
            self.sources.setdefault(new.variable, _dtype_source(old))
        if not self.shapes_are_kept(old, new):
            yield "narrower_shape", f"{new.name} was {old.type}, and is now {new.type}", new.location

    def lost_dtypes(self, old: Port, new: Port) -> Iterator[Change]:
        lost = [dtype for dtype in old.dtypes if dtype not in new.dtypes]
        if lost and new.variable not in self.narrowed:
            self.narrowed.update([new.variable] if new.variable else [])
            place = self.new.types[new.variable].location if new.variable in self.new.types else new.location
            yield "removed_dtype", f"{new.name} can no longer be {listing(lost)}", place

    def shapes_are_kept(self, old: Port, new: Port) -> bool:
        """Whether each old alternative is within a new one. Learns what the new dimensions were called."""
        learnt: Renaming = {}
        for place, alternative in enumerate(old.alternatives):
            # Each `_` is a size of its own, equal to no other.
            shape = [
                size
                for index, dim in enumerate(alternative.dims)
                for size in renamed_dims([dim], {"_": ast.Name(f"{old.name}#{index}")})
            ]
            uncovered = set(alternative.dtypes).intersection(new.dtypes)
            for candidate in (*new.alternatives[place:], *new.alternatives[:place]):
                found = covering(candidate.dims, shape, self.renaming)
                if found is not None and uncovered.intersection(candidate.dtypes):
                    learnt = found | learnt
                    uncovered.difference_update(candidate.dtypes)
            if uncovered:
                return False
        self.renaming |= learnt
        return True

    def output_changes(self, old: Port, new: Port) -> Iterator[Change]:
        if old.count and new.count != old.count:
            yield "changed_output", f"{new.name} no longer has {old.count} tensors", new.location
        before, after = _output_dtype(self.old, old), self.new_output_dtype(new)
        if before and after and before != after:
            yield "changed_output", f"the dtype of {new.name} was {before}, and is now {after}", new.location
        else:
            yield from self.lost_dtypes(old, new)
        if not all(any(self.may_agree(one.dims, other.dims) for one in old.alternatives) for other in new.alternatives):
            yield "changed_output", f"the shape of {new.name} was {old.type}, and is now {new.type}", new.location

    def new_output_dtype(self, port: Port) -> str | None:
        """What sets its dtype in a call that the old version accepted, in the old version's names."""
        name = port.variable or ""
        if name in self.new.attrs and name not in self.old.attrs:
            name = self.new.attrs[name].default or name
            if name in dtypes.SPELLINGS:
                return name
        variable = self.new.types.get(name)
        if name in self.sources:
            return self.sources[name]
        if variable and variable.promote:
            return _promoted(self.sources.get(each, each) for each in variable.promote)
        return port.dtypes[0] if len(port.dtypes) == 1 else variable.default if variable else None

    def may_agree(self, old: tuple[ast.expr, ...], new: tuple[ast.expr, ...]) -> bool:
        """Stating an output's shape more or less exactly does not change it."""
        names = {node.id for dim in new for node in ast.walk(dim) if isinstance(node, ast.Name)}
        bound = {name for port in self.new.inputs.values() for name in dimension_names(port)}
        if (names & bound) - self.renaming.keys():
            return True  # The input that binds it has changed, and is the one to report.
        shapes = renamed_dims(old, {}), renamed_dims(new, self.renaming)
        nodes = (node for shape in shapes for dim in shape if not is_open(dim) for node in ast.walk(dim))
        fixed: Renaming = {node.id: node for node in nodes if isinstance(node, ast.Name)}
        return any(covering(one, other, fixed) is not None for one, other in (shapes, shapes[::-1]))

    def new_conditions(self) -> Iterator[Change]:
        known = [clause for each in self.old.require.values() for clause in clauses(renamed(each.tree, {}))]
        for name, each in self.new.require.items():
            unproven = (part for part in clauses(each.tree) if not follows(renamed(part, self.renaming), known))
            if not all(map(self.holds_for_old_calls, unproven)):
                yield "new_condition", f"the condition {name} now requires `{each.text}`", each.location

    def holds_for_old_calls(self, condition: ast.expr) -> bool:
        """True of a condition on new attrs and inputs that their defaults meet."""
        mentioned = {node.id for node in ast.walk(condition) if isinstance(node, ast.Name)}
        names: dict[str, object] = dict.fromkeys(mentioned - expressions.WORDS.keys(), UNKNOWN)
        names |= {name: port.default for name, port in self.new.inputs.items() if name not in self.old.inputs}
        names |= {name: attr.default for name, attr in self.new.attrs.items() if name not in self.old.attrs}
        with suppress(Unknown, Problem):
            return Evaluator(names).value(condition) is True
        return False
