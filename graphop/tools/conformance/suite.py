"""The trials of `graphop conform`: one for each kernel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from graphop._kernels import Kernel
from graphop.api.library import trying_kernels
from graphop.base.errors import Diagnostic, SpecError
from graphop.runtime.python_kernels import PythonKernel, kernel_location
from graphop.tools.conformance.checking import Reference, find_mismatch
from graphop.tools.kernel_modules import assemble_library
from graphop.tools.trials import Subject, Trial


def trials(
    specs: Sequence[str], kernels: Sequence[str], names: Sequence[str], calls: int, findings: list[Diagnostic]
) -> list[Trial]:
    """A kernel that has no reference is an error only if it was asked for."""
    with trying_kernels():
        library = assemble_library(specs, kernels, findings)
    found = []
    for name in dict.fromkeys(names or filter(library.kernel_of, library.specs.own)):
        try:
            spec = library.op_class(name).spec
            if not (library.owns(spec) and (kernel := library.kernel_of(name))):
                raise SpecError([Diagnostic("no_kernel", f"these modules have no kernel for {name}", spec.location)])
            run = partial(_test, Reference(library, name), kernel, calls)
            found.append(Trial(Subject(name, spec.location), kernel_location(kernel) or spec.location, run))
        except SpecError as error:
            findings += (replace(each, severity="error" if names else "warning") for each in error.diagnostics)
    return found


def _test(reference: Reference, kernel: Kernel | PythonKernel, calls: int) -> list[Diagnostic]:
    try:
        mismatch = find_mismatch(reference, kernel, calls)
    except SpecError as error:
        return error.diagnostics
    if mismatch is None:
        return []
    place = kernel_location(kernel) or reference.spec.location
    return [Diagnostic("kernel_mismatch", f"{reference.spec.name}: {mismatch.difference}", place, mismatch.example)]
