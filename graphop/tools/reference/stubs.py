"""The type stub of `graphop.ops`, with which editors complete op names and type checkers check calls."""

import json
import textwrap
from collections.abc import Iterable, Iterator

from graphop.spec.model import Attr, Port, Spec, python_name

_OPENING = '''\
"""The built-in op classes. Written by `graphop stubs` from the op specs; edit those instead."""

from collections.abc import Sequence
from typing import Any as _Any
from typing import Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike, NDArray

from graphop.api.op import Op

_Array: TypeAlias = NDArray[_Any]
_Dtype: TypeAlias = object  # A name, or a dtype of NumPy, PyTorch, JAX or TensorFlow.'''
_ANNOTATIONS = {"string": "str", "dtype": "_Dtype", "tensor": "ArrayLike", "named_attrs": "dict[str, _Any]"}


def stub_file(specs: Iterable[Spec]) -> str:
    return "\n\n".join([_OPENING, *(part for spec in specs for part in _classes(spec))]) + "\n"


def _classes(spec: Spec) -> Iterator[str]:
    outputs = {python_name(name): "list[_Array]" if port.dynamic else "_Array" for name, port in spec.outputs.items()}
    result = next(iter(outputs.values())) if len(outputs) == 1 else f"_{spec.name}Results"
    if len(outputs) != 1:
        # A field may hide the tuple's method of that name.
        fields = (
            f"{name}: {kind}" + "  # type: ignore[assignment]" * hasattr((), name) for name, kind in outputs.items()
        )
        yield "\n    ".join([f"class {result}(NamedTuple):", *fields])
    attrs = [_attr(attr) for attr in spec.attrs.values()]
    ports = list(spec.inputs.values())
    inputs = [_input(port, all(each.optional for each in ports[place:])) for place, port in enumerate(ports)]
    doc = spec.doc.replace("\\", "\\\\").replace('"', "'")
    members = [
        textwrap.fill(f'"""{doc}"""', 116, break_on_hyphens=False) + "\n",
        _method("__init__", ["*", *attrs] if attrs else [], "None"),
        _method("__call__", inputs, result),
    ]
    yield f"class {spec.name}(Op):\n" + textwrap.indent("\n".join(members), " " * 4)


def _method(name: str, parameters: list[str], result: str) -> str:
    line = f"def {name}({', '.join(['self', *parameters])}) -> {result}: ..."
    listed = "".join(f"    {parameter},\n" for parameter in ["self", *parameters])
    return line if len(line) <= 116 else f"def {name}(\n{listed}) -> {result}: ..."


def _annotation(kind: str) -> str:
    return f"Sequence[{_annotation(kind[5:-1])}]" if kind.startswith("list[") else _ANNOTATIONS.get(kind, kind)


def _attr(attr: Attr) -> str:
    kind = _annotation(attr.type)
    if attr.type == "string" and attr.choices:
        kind = f"Literal[{', '.join(map(json.dumps, attr.choices))}]"
    if attr.required:
        return f"{python_name(attr.name)}: {kind}"
    if attr.default is None:
        return f"{python_name(attr.name)}: {kind} | None = None"
    return f"{python_name(attr.name)}: {kind} = {attr.default if attr.type in ('int', 'bool') else '...'}"


def _input(port: Port, has_default: bool) -> str:
    kind = "Sequence[ArrayLike]" if port.dynamic else "ArrayLike"
    return f"{python_name(port.name)}: {kind}{' | None' * port.optional}{' = None' * has_default}"
