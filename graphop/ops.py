"""The built-in op classes, each compiled from its spec on first use."""

from graphop.api.library import default_library as _default_library
from graphop.api.op import Op as _Op


def __getattr__(name: str) -> type[_Op]:
    if name.startswith("__"):
        raise AttributeError(name)
    globals()[name] = op_class = _default_library().op_class(name)
    return op_class


def __dir__() -> list[str]:
    return list(_default_library().specs)
