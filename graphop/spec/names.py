"""Checks that every name in a spec is bound, and that every type variable is both bound and used."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, Location, suggest
from graphop.spec.functions import FUNCTIONS, arity
from graphop.spec.model import Port, Spec
from graphop.text import expressions

_INSTEAD: dict[type, str] = {
    ast.Attribute: "use a function, such as shape(x) or ndim(x)",
    ast.BitOr: "use `or`",
    ast.BitAnd: "write `and`",
    ast.BitXor: "write a power with **",
    ast.Invert: "write `not`",
    ast.LShift: "multiply by a power of 2",
    ast.RShift: "divide by a power of 2",
    ast.MatMult: "multiply with *",
    **dict.fromkeys((ast.ListComp, ast.GeneratorExp), "use one `for`, with one name"),
}


def check_names(spec: Spec, unread: set[str], implied_inputs: tuple[str, ...] = ()) -> Iterator[Diagnostic]:
    """The `unread` words stood in entries that could not be read, and so may well be bound and used."""
    known = {*spec.inputs, *spec.attrs, *spec.types, *unread}
    for port in spec.inputs.values():
        yield from _check_port(port, known, binds=True)
        for name in dimension_names(port):
            if name == port.name or name in spec.types:
                message = f"{name} is both a dimension and {'its input' if name == port.name else 'a type variable'}"
                yield Diagnostic("duplicate_name", message, port.location, "rename the dimension")
    for port in spec.outputs.values():
        yield from _check_port(port, known, binds=False)
    for requirement in spec.require.values():
        yield from check_expression(requirement.tree, known, requirement.location, "unknown_name")
    for tree in filter(None, (spec.traits.independent_axes, spec.traits.value)):
        yield from check_expression(tree, known | {"all"}, spec.location, "unknown_name")
    for name in (known - unread).intersection(spec.let):
        yield Diagnostic("duplicate_name", f"the name {name} under `let` is taken already", spec.location, "rename it")
    yield from _check_type_variables(spec, unread)
    yield from _check_example_names(spec, unread.union(implied_inputs))


@lru_cache(maxsize=4096)
def names_in(tree: ast.expr) -> frozenset[str]:
    """Those that it reads, as against the functions that it calls."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return frozenset(node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called)


def dimension_names(port: Port) -> list[str]:
    """The names that stand alone as a size or a run in the port's type."""
    dims = (dim for alternative in port.alternatives for dim in alternative.dims)
    sizes = (dim.value if isinstance(dim, ast.Starred) else dim for dim in dims)
    return [size.id for size in sizes if isinstance(size, ast.Name) and size.id != "_"]


def run_names(spec: Spec) -> set[str]:
    """The dimensions that stand for runs of sizes."""
    dims = (dim for port in spec.inputs.values() for alternative in port.alternatives for dim in alternative.dims)
    return {dim.value.id for dim in dims if isinstance(dim, ast.Starred) and isinstance(dim.value, ast.Name)}


def _check_port(port: Port, known: set[str], binds: bool) -> Iterator[Diagnostic]:
    for alternative in port.alternatives:
        runs = [dim.value for dim in alternative.dims if isinstance(dim, ast.Starred)]
        if sum(isinstance(run, ast.Name) and run.id not in known for run in runs) > 1:
            message = f"`{port.type}` has several runs of unknown length"
            yield Diagnostic("bad_type", message, port.location, "bind all but one in an earlier input")
    if binds:
        known.update(dimension_names(port))
    for dim in (dim for alternative in port.alternatives for dim in alternative.dims):
        size = dim.value if isinstance(dim, ast.Starred) else dim
        if isinstance(size, ast.Slice | ast.UnaryOp | ast.Constant) and not _is_size(size):
            message = f"`{ast.unparse(size)}` in `{port.type}` is not a size"
            yield Diagnostic("bad_type", message, port.location, "use a whole number, a name, or _ for any size")
        elif not (isinstance(size, ast.Name) and size.id == "_"):
            for finding in check_expression(size, known, port.location, "unbound_dimension"):
                yield Diagnostic(finding.code, f"{port.name}: {finding.message}", port.location, finding.fix)


def _is_size(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp):
        return not isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Constant) and type(node.value) is int


def check_expression(node: ast.AST, known: set[str], start: Location, unbound: str) -> Iterator[Diagnostic]:
    def finding(code: str, message: str, fix: str) -> Diagnostic:
        assert isinstance(node, ast.expr)
        return Diagnostic(code, message, expressions.locate(node, start.file), fix)

    parts = list(expressions.children(node))
    match node:
        case ast.Name(name) if name not in known and name not in expressions.WORDS and name not in dtypes.SPELLINGS:
            close = suggest(name, known)
            fix = close if close.endswith("?") else "use the name of an input, an attr or an input's dimension"
            yield finding(unbound, f"nothing binds the name {name}", fix)
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            if len(arguments) not in arity(name) and not any(isinstance(each, ast.Starred) for each in arguments):
                yield finding("bad_expression", f"{name} cannot take {len(arguments)} arguments", "see docs/specs.md")
            parts = list(arguments)
        case ast.Call(function):
            name = ast.unparse(function)[:40]
            fix = "pass its arguments by position" if name in FUNCTIONS else suggest(name, FUNCTIONS)
            yield finding("unknown_function", f"there is no such function as {name}", fix or "see docs/specs.md")
            parts = []
        case ast.ListComp(element, [ast.comprehension(ast.Name(name), source, tests)]) | ast.GeneratorExp(
            element, [ast.comprehension(ast.Name(name), source, tests)]
        ):
            yield from check_expression(source, known, start, unbound)
            known, parts = known | {name}, [element, *tests]
        case ast.ListComp() | ast.GeneratorExp() | ast.Attribute() | ast.BinOp() | ast.UnaryOp():
            if fix := _INSTEAD.get(type(getattr(node, "op", node)), ""):
                yield finding("bad_expression", f"a spec cannot use `{ast.unparse(node)[:80]}`", fix)
                parts = []
    for part in parts:
        yield from check_expression(part, known, start, unbound)


def _check_type_variables(spec: Spec, unread: set[str]) -> Iterator[Diagnostic]:
    bound = {port.variable for port in spec.inputs.values()} | unread
    bound |= {name for name, attr in spec.attrs.items() if attr.type == "dtype"}
    used = bound | {port.variable for port in spec.outputs.values()}
    for name, variable in spec.types.items():
        for source in variable.promote:
            if source not in unread and (source not in spec.types or source not in bound):
                message = f"{name} promotes {source}, which no input binds"
                yield Diagnostic("unbound_type_variable", message, variable.location, suggest(source, spec.types))
        if name not in used:
            fix = "use it in a port's type, or remove it"
            yield Diagnostic("unused_type_variable", f"no port uses the type variable {name}", variable.location, fix)
        elif (
            name not in bound
            and len(variable.dtypes) > 1
            and not (variable.default or variable.promote or variable.open)
        ):
            message = f"no input or attr binds the type variable {name}"
            fix = f"use it in an input's type, add a dtype attr named {name}, or set `open: true`"
            yield Diagnostic("unbound_type_variable", message, variable.location, fix)


def _check_example_names(spec: Spec, unread: set[str]) -> Iterator[Diagnostic]:
    for example in spec.examples:
        for names, known, what in (
            (example.given, [*spec.inputs, *spec.attrs], "input or attr"),
            (example.expect, list(spec.outputs), "output"),
        ):
            for name in names:
                if name not in known and name not in unread:
                    message = f"the example names {name}, but {spec.name} has no such {what}"
                    yield Diagnostic("bad_example", message, example.location, suggest(name, known))
