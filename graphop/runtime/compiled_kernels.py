"""Users' kernels that are compiled against pyx/abi/kernel.pxd, as the built-in ones are."""

import importlib
from collections.abc import Iterator
from pathlib import Path

from graphop._kernels import Kernel, runtime
from graphop.base.errors import Diagnostic, suggest
from graphop.spec.model import Spec


def get_include() -> str:
    """The folder for Cython's `include_path`, with which a kernel can `from abi.kernel cimport ...`."""
    [folder] = importlib.import_module("graphop.abi").__path__  # In a checkout, this is pyx/abi.
    return str(Path(folder).parent)


def check_compiled(spec: Spec, kernel: Kernel) -> Iterator[Diagnostic]:
    def unsuited(reason: str, fix: str) -> Diagnostic:
        message = f"the kernel of {spec.name} does not suit its spec: {reason}"
        return Diagnostic("kernel_signature", message, spec.location, fix)

    if not runtime.is_current(kernel.functions):
        message = f"the kernel of {spec.name} was built for another version of graphop's kernel interface"
        yield Diagnostic("kernel_version", message, spec.location, "build it again")
        return
    for port in {*kernel.streamed, *kernel.strided, kernel.overwrites} - {*spec.inputs, "*", None}:
        yield unsuited(f"there is no input {port}", suggest(port, spec.inputs))
    if kernel.kind != "kernel" and len(spec.outputs) != 1:
        yield unsuited(f"a {kernel.kind} has one output", "use `kernel`")
    for port_spec in spec.outputs.values():
        is_typed = len(port_spec.dtypes) == 1 or (
            port_spec.variable and not getattr(spec.types.get(port_spec.variable), "open", False)
        )
        if not is_typed or len(port_spec.alternatives) > 1 or (port_spec.dynamic and not port_spec.count):
            fix = "give it one dtype, rank and count, or write a Python kernel"
            yield unsuited(f"the output {port_spec.name} cannot be allocated beforehand", fix)
