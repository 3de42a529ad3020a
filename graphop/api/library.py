"""A set of op specs with their kernels."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from graphop._kernels import Kernel, find_kernel
from graphop.api.op import Op, compile_op
from graphop.base.errors import Diagnostic, Location, SpecError, suggest
from graphop.runtime.python_kernels import PythonKernel, check_signature, is_redefinition, kernel_location
from graphop.runtime.settings import read_environment, simd_level
from graphop.spec.built_in import built_in_files, built_in_spec
from graphop.spec.model import Spec
from graphop.spec.reader import read_spec_files

K = TypeVar("K", bound=PythonKernel)
_collector: ContextVar[list[Diagnostic] | None] = ContextVar("collector", default=None)


@contextmanager
def collecting(findings: list[Diagnostic]) -> Iterator[None]:
    """Has libraries add their faults to `findings` and carry on, so that one import of a module finds them all."""
    token = _collector.set(findings)
    try:
        yield
    finally:
        _collector.reset(token)


def _report(findings: list[Diagnostic]) -> None:
    if (collector := _collector.get()) is not None:
        collector += findings
    elif findings:
        raise SpecError(findings)


class Specs(Mapping[str, Spec]):
    """Specs by name. A built-in one is read on first use, unless one of the user's has its name."""

    def __init__(self, own: dict[str, Spec]) -> None:
        self.own = own

    def __getitem__(self, name: str) -> Spec:
        return self.own[name] if name in self.own else built_in_spec(name)

    def __contains__(self, name: object) -> bool:
        return name in self.own or name in built_in_files()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*built_in_files(), *self.own}))

    def __len__(self) -> int:
        return len({*built_in_files(), *self.own})


class UnknownOp(SpecError, AttributeError):
    """Also an AttributeError, so that `hasattr(ops, name)` works."""


class Ops:
    """A library's op classes, as attributes."""

    def __init__(self, library: "Library") -> None:
        self._library = library

    def __getattr__(self, name: str) -> type[Op]:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._library.op_class(name)

    def __dir__(self) -> Iterable[str]:
        return self._library.specs


class Library:
    """The built-in ops, plus the specs in these files and folders. `simd` forces a level, as GRAPHOP_SIMD does."""

    def __init__(self, *sources: str | os.PathLike[str] | Spec, simd: str | None = None) -> None:
        read_environment()
        findings: list[Diagnostic] = []
        self.specs = Specs(by_name(read_sources(sources, findings), findings))
        _report(findings)
        self.ops = Ops(self)
        self._simd, self._level = simd, simd_level(simd)
        self._python_kernels: dict[str, PythonKernel] = {}
        self._classes: dict[str, type[Op]] = {}

    def _spec(self, name: str) -> Spec:
        if name not in self.specs:
            raise UnknownOp([Diagnostic("unknown_op", f"there is no op {name}", fix=suggest(name, self.specs))])
        return self.specs[name]

    def op_class(self, name: str) -> type[Op]:
        if name not in self._classes:
            self._classes[name] = compile_op(self._spec(name), self)
        return self._classes[name]

    def kernel(self, name: str) -> Callable[[K], K]:
        """A decorator for the kernel of one of your ops. It takes inputs by position and attrs by keyword."""
        if not isinstance(name, str):
            fix = 'write @library.kernel("Name")'
            raise SpecError([Diagnostic("unknown_op", "the kernel is not given its op's name", fix=fix)])

        def register(function: K) -> K:
            findings = list(self._check_kernel(name, function))
            _report(findings)
            if not findings:
                self._python_kernels[name] = function
            return function

        return register

    def _check_kernel(self, name: str, function: PythonKernel) -> Iterator[Diagnostic]:
        place = kernel_location(function)
        if name not in self.specs:
            fix = suggest(name, self.specs.own) or "give the library its spec's folder, as in Library(folder)"
            yield Diagnostic("unknown_op", f"there is no op {name} for this kernel", place, fix)
        elif name not in self.specs.own:
            fix = "add a spec of that name to the library to replace it"
            yield Diagnostic("duplicate_kernel", f"{name} has a built-in kernel already", place, fix)
        elif (first := self._python_kernels.get(name)) and not is_redefinition(first, function):
            yield Diagnostic("duplicate_kernel", f"{name} has a kernel already", place, "keep one")
        else:
            yield from check_signature(self.specs[name], function)

    def kernel_of(self, name: str) -> Kernel | PythonKernel | None:
        return self._python_kernels.get(name) if name in self.specs.own else find_kernel(name, self._level)

    def owns(self, spec: Spec) -> bool:
        """Whether it is one of the user's, as against a built-in, even one that the user's shadows."""
        return self.specs.own.get(spec.name) is spec

    def kernel_for(self, spec: Spec) -> Kernel | PythonKernel | None:
        return self._python_kernels.get(spec.name) if self.owns(spec) else find_kernel(spec.name, self._level)

    def __reduce__(self) -> tuple[Any, ...]:
        if self is default_library():
            return default_library, ()
        # The kernels come last, as their module may well be the one that holds this library.
        return _restore, (tuple(self.specs.own.values()), self._simd), {"_python_kernels": self._python_kernels}


def read_sources(sources: Iterable[str | os.PathLike[str] | Spec], findings: list[Diagnostic]) -> list[Spec]:
    specs = []
    for source in sources:
        before = len(findings)
        found = [source] if isinstance(source, Spec) else read_spec_files(Path(source), findings)
        if not found and len(findings) == before:
            fix = "name a folder of .yaml files that each start with `op:`"
            findings.append(Diagnostic("nothing_found", "there is no op spec here", Location(str(source)), fix))
        specs += found
    return specs


def _is_same_declaration(one: Spec, other: Spec) -> bool:
    """Whether both were read from one place, however its path was spelt."""
    return one is other or one.location.resolved() == other.location.resolved()


def is_built_in(spec: Spec) -> bool:
    """Whether it was read from a built-in op's own file."""
    file = built_in_files().get(spec.name)
    return file is not None and spec.location.resolved().file == os.path.realpath(file)


def by_name(specs: Iterable[Spec], findings: list[Diagnostic]) -> dict[str, Spec]:
    named: dict[str, Spec] = {}
    for spec in specs:
        if not _is_same_declaration(first := named.setdefault(spec.name, spec), spec):
            fix = f"remove or rename one; the other is at {first.location}"
            findings.append(Diagnostic("duplicate_op", f"the op {spec.name} is declared twice", spec.location, fix))
    return named


def _restore(specs: tuple[Spec, ...], simd: str | None) -> Library:
    return Library(*specs, simd=simd)


@cache
def default_library() -> Library:
    return Library()
