"""The compiled runtime, and the built-in kernels of each SIMD level."""

import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from graphop.base.forks import import_module

try:
    runtime: Any = import_module(f"{__name__}.runtime")
except ModuleNotFoundError as error:
    if error.name != f"{__name__}.runtime":
        raise
    raise ImportError("graphop's kernels are not built: run `make build` or `pip install .` in the checkout") from None


@dataclass(frozen=True, eq=False)
class Kernel:
    """A compiled kernel, as pyx/abi/kernel.pxd makes it."""

    kind: Literal["kernel", "producer", "view"]
    functions: object  # A capsule of the C struct.
    streamed: tuple[str, ...]  # The inputs that it reads by tiles.
    overwrites: str | None  # The input whose memory its first output may take.
    has_loops: bool
    strided: tuple[str, ...]  # The inputs that need not be contiguous.

    def __reduce__(self) -> tuple[Any, ...]:
        """By its place in its module's `KERNELS`."""
        for name, module in list(sys.modules.items()):
            table = getattr(module, "__dict__", {}).get("KERNELS")
            for op, kernel in table.items() if isinstance(table, dict) else ():
                if kernel is self:
                    return _kernel_in, (name, op)
        raise TypeError("to be pickled, a compiled kernel must be in its module's KERNELS")

    def streams(self, port: str) -> bool:
        return port in self.streamed or "*" in self.streamed


@cache
def _index() -> dict[str, tuple[str, bool]]:
    """Each op's module, and whether that is built for every level. The build writes it."""
    index: dict[str, tuple[str, bool]] = json.loads(Path(__file__).with_name("index.json").read_bytes())
    return index


@cache
def find_kernel(op: str, level: str) -> Kernel | None:
    """Imports its module, if this is the first use."""
    if op not in _index():
        return None
    module, has_levels = _index()[op]
    return _kernel_in(f"{__name__}.{level if has_levels else 'baseline'}.{module}", op)


def _kernel_in(module: str, op: str) -> Kernel:
    kernel: Kernel = import_module(module).KERNELS[op]
    return kernel
