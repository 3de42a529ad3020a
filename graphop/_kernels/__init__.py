"""The compiled runtime, and the built-in kernels of each SIMD level."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any

try:
    runtime: Any = importlib.import_module(f"{__name__}.runtime")
except ModuleNotFoundError as error:
    if error.name != f"{__name__}.runtime":
        raise
    raise ImportError("graphop's kernels are not built: run `make build` or `pip install .` in the checkout") from None

Kernel = dict[str, Any]  # As pyx/kernel.pxd makes it.


@cache
def kernels(level: str) -> dict[str, Kernel]:
    modules = sorted({file.name.partition(".")[0] for file in (Path(__file__).parent / level).glob("*.so")})
    tables = (importlib.import_module(f"{__name__}.{level}.{module}").KERNELS for module in modules)
    return {op: kernel for table in tables for op, kernel in table.items()}
