"""Settles the dtypes of a call: its type variables, and what each literal or convertible input becomes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Problem, listing
from graphop.spec.model import Port, Spec
from graphop.spec.seeds import is_sampler
from graphop.spec.symbols import Symbol, Value, is_real

Argument = Value | tuple[Value, ...] | None
_DEFAULT_ORDER = ("bool", "int32", "int64", "uint64", "float32", "complex64")


def tensors(argument: Argument) -> tuple[Value, ...]:
    return argument if isinstance(argument, tuple) else () if argument is None else (argument,)


def with_defaults(spec: Spec, given: Mapping[str, Argument]) -> Mapping[str, Argument]:
    left_out = (port for port in spec.inputs.values() if port.default is not None and given.get(port.name) is None)
    defaults = {port.name: Value.of(*take_in(port.default)) for port in left_out}
    return {**given, **defaults} if defaults else given


def literal_default(dtype: str, default_float: str) -> str:
    """The dtype that a literal takes if nothing else fixes it. Until then, its floats are marked as float32."""
    if dtype == "complex64" and default_float == "float64":
        return "complex128"
    return default_float if dtype == "float32" else dtype


def widest_literal(literal_dtypes: Iterable[str]) -> str:
    return max(literal_dtypes, key=_DEFAULT_ORDER.index, default="float32")


def converted(value: Value, array: Array, dtype: str) -> Array:
    """The value's elements in a dtype that they are known to fit."""
    if not value.is_computed:
        return dtypes.convert(array, dtype)
    with np.errstate(over="ignore"):
        return array.astype(dtypes.numpy_dtype(dtype))


def check_fits(value: Value, dtype: str) -> None:
    """Raises a Problem unless the value may become that dtype, as far as is known."""
    if value.dtype is None or value.dtype == dtype == "bool":
        return
    known = [each for each in value.elements or () if not isinstance(each, Symbol)]
    is_empty = value.is_literal and value.shape is not None and 0 in value.shape and dtype in dtypes.KINDS
    if not is_empty and not dtypes.is_convertible(value.dtype, dtype):
        shown = value.constant.item() if value.constant is not None and value.shape == () else None
        found = f"the literal {shown}" if shown is not None and value.is_literal else f"a value of dtype {value.dtype}"
        raise Problem("dtype_mismatch", f"{found} cannot be {dtype}", "use Cast to convert one of them")
    if dtypes.KINDS[dtype] == "int" and any(map(is_real, value.elements or ())):
        raise Problem("dtype_mismatch", f"a fraction cannot be {dtype}", "use // to floor, or Cast to a float")
    if value.is_computed:
        return
    if value.constant is not None:
        dtypes.convert(value.constant, dtype)
    for number in known:
        is_wide = not -(2**63) <= number < 2**64  # NumPy would hold it as an object.
        if is_wide and dtypes.KINDS[dtype] == "int":
            raise Problem("value_out_of_range", f"{number} does not fit {dtype}")
        dtypes.convert(np.asarray(float(number) if is_wide else number), dtype)


class Typing:
    def __init__(
        self,
        spec: Spec,
        attrs: Mapping[str, Any],
        arguments: Mapping[str, Argument],
        default_float: str,
        labels: Mapping[str, str],
    ) -> None:
        """`labels` are what the user calls the inputs, where that is not by their ports."""
        self.spec, self.attrs, self.default_float, self.labels = spec, attrs, default_float, labels
        self.problems: list[Problem] = []
        self.variables: dict[str, str | None] = {}
        self.setters: dict[str, str] = {}  # What set each variable, for messages.
        self.has_free_floats = False  # Whether some float took the default dtype for want of any other.
        self.depends_on_values = False  # Whether other literals of the same kinds could get other dtypes.
        self.inputs: dict[str, list[str | None]] = {}  # The dtype that each tensor of each port must have.

        for name, attr in spec.attrs.items():
            if attr.type == "dtype" and attrs[name]:
                self.variables[name], self.setters[name] = attrs[name], f"the attr {name}"
        given = [(port, value) for name, port in spec.inputs.items() for value in tensors(arguments.get(name))]
        for port, value in given:
            if not value.is_literal and len(port.dtypes) > 1:
                self.bind(port, value)
        for port, value in given:
            self.inputs.setdefault(port.name, []).append(self.target(port, value, given))
        if len(self.variables) < len(spec.types) or spec.attrs:
            self.resolve_unbound()

    def label(self, port: Port) -> str:
        return self.labels.get(port.name, port.name)

    def refuse(self, port: Port, found: str) -> None:
        hint = self.spec.types[port.variable].hint if port.variable in self.spec.types else ""
        allowed = listing(dtype for dtype in port.dtypes if dtype in dtypes.KINDS) or listing(port.dtypes)
        message = f"{self.label(port)} is {found}, but must be {allowed}"
        self.problems.append(Problem("dtype_not_allowed", message, hint or "convert it with Cast"))

    def bind(self, port: Port, value: Value) -> None:
        variable = port.variable
        if value.dtype and value.dtype not in port.dtypes:
            self.refuse(port, value.dtype)
            if variable:
                self.variables.setdefault(variable, None)
        elif variable and self.variables.get(variable) is None:
            self.variables[variable], self.setters[variable] = value.dtype, self.label(port)
        elif variable and value.dtype and self.variables[variable] != value.dtype:
            message = f"{self.label(port)} is {value.dtype}, but {self.setters[variable]} is {self.variables[variable]}"
            fix = "they must have the same dtype, so convert one with Cast"
            if self.labels and {value.dtype, self.variables[variable]} == {self.default_float, "float64"}:
                fix += ", or set `default_float: float64` if a draw or a literal made it " + self.default_float
            self.problems.append(Problem("dtype_mismatch", message, fix))

    def target(self, port: Port, value: Value, given: list[tuple[Port, Value]]) -> str | None:
        if len(port.dtypes) > 1 and not value.is_literal:
            return value.dtype
        if port.variable in self.variables:
            dtype = self.variables[port.variable]
        else:
            sharing = [other for each, other in given if each.variable == port.variable] if port.variable else [value]
            dtype = port.dtypes[0] if len(port.dtypes) == 1 else self.literal_dtype(port, sharing)
            if port.variable:
                self.variables[port.variable] = dtype
        if dtype is None or (dtype == value.dtype and not value.is_literal):
            return dtype
        if not value.is_literal and value.dtype and not dtypes.is_convertible(value.dtype, dtype):
            self.refuse(port, value.dtype)
            return dtype
        try:
            check_fits(value, dtype)
        except Problem as problem:
            reason = f", the dtype of {self.setters[port.variable]}" if port.variable in self.setters else ""
            label = "" if self.labels and value.is_literal else f"{self.label(port)}: "
            self.problems.append(Problem(problem.code, f"{label}{problem.message}{reason}", problem.fix))
        return dtype

    def reaches_result(self, variable: str | None) -> bool:
        """Whether an output's dtype may follow the variable. In a graph that is always so."""
        spec = self.spec
        followers = {variable, *(name for name, each in spec.types.items() if variable in each.promote)}
        followers |= {
            name
            for name, attr in spec.attrs.items()
            if attr.type == "dtype" and attr.default in followers and not self.attrs[name]
        }
        return spec.is_graph or bool(variable and any(port.variable in followers for port in spec.outputs.values()))

    def literal_dtype(self, port: Port, literals: list[Value]) -> str | None:
        """The default for these literals, or else the first allowed dtype that holds them all.

        Floats are rounded only if the result will be. Otherwise they keep all the bits that Python gave them.
        """
        filled = [literal.dtype or "" for literal in literals if 0 not in (literal.shape or ())]
        default = widest_literal(filled)
        if default not in ("float32", "complex64") and default in port.dtypes:
            return default
        keeps_bits = filled and "float64" in port.dtypes and not self.reaches_result(port.variable)
        wanted = "float64" if keeps_bits else self.default_float
        self.has_free_floats |= wanted != "float64" and "float64" in port.dtypes
        for preferred in (literal_default(default, wanted), default):
            if preferred in port.dtypes:
                return preferred
        candidates = list(self.convertible(port, default) if filled else port.dtypes)
        if wanted != "float32" and wanted in candidates:
            candidates.insert(next(place for place, each in enumerate(candidates) if each in dtypes.FLOATS), wanted)
        for dtype in candidates:
            try:
                for literal in literals:
                    check_fits(literal, dtype)
                return dtype
            except Problem:
                self.depends_on_values = True
        if not candidates:
            self.refuse(port, f"a literal {dtypes.KINDS[default]}")
        return candidates[-1] if candidates else None

    def convertible(self, port: Port, dtype: str) -> Iterator[str]:
        return (allowed for allowed in port.dtypes if dtypes.is_convertible(dtype, allowed))

    def resolve_unbound(self) -> None:
        """The variables that no input sets."""
        variables = self.variables
        for name, variable in self.spec.types.items():
            if name not in variables:
                variables[name] = variable.default or (variable.dtypes[0] if len(variable.dtypes) == 1 else None)
                if variable.default == "float32" and self.default_float in variable.dtypes and is_sampler(self.spec):
                    variables[name] = self.default_float
        for name, variable in self.spec.types.items():
            sources = [dtype for source in variable.promote if (dtype := variables[source])]
            if variable.promote and not variables[name] and len(sources) == len(variable.promote):
                try:
                    variables[name] = dtypes.promote(sources)
                except Problem as problem:
                    self.problems.append(problem)
        for name, attr in self.spec.attrs.items():
            if attr.type == "dtype" and not variables.get(name):
                dtype = variables[name] = variables.get(attr.default)
                if dtype and attr.choices and dtype not in attr.choices:
                    message = f"attr {name} would be {dtype}, but must be {listing(attr.choices)}"
                    self.problems.append(Problem("bad_attr", message, f"set {name}"))

    def output(self, port: Port) -> str | None:
        return self.variables.get(port.variable) if port.variable else port.dtypes[0] if len(port.dtypes) == 1 else None
