"""Tests kernels on calls that are made up from their specs. It needs Hypothesis: install the `testing` extra."""

from graphop.api.library import Library, default_library
from graphop.runtime.python_kernels import PythonKernel
from graphop.tools.conformance.calls import Call, valid_calls
from graphop.tools.conformance.checking import CALLS, Reference, find_mismatch
from graphop.tools.conformance.spoiling import spoiled_calls

__all__ = ["Call", "check_kernel", "spoiled_calls", "valid_calls"]


def check_kernel(name: str, function: PythonKernel, library: Library | None = None, *, calls: int = CALLS) -> None:
    """Raises an AssertionError if the function disagrees with the op's body, or else with the built-in of that name.

    The function takes the inputs by position and the attrs by keyword, as any Python kernel does.
    """
    __tracebackhide__ = True
    if mismatch := find_mismatch(Reference(library or default_library(), name), function, calls):
        raise AssertionError(f"{name}: {mismatch.difference}. The smallest failing call found:\n{mismatch.example}")
