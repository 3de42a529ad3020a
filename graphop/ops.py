"""The built-in op classes, each compiled from its spec on first use, and the installed packs."""

from typing import Any as _Any

from graphop.api.library import default_library as _default_library


def __getattr__(name: str) -> _Any:
    if name.startswith("__"):
        raise AttributeError(name)
    globals()[name] = op_class = getattr(_default_library().ops, name)
    return op_class


def __dir__() -> list[str]:
    return list(_default_library().specs)
