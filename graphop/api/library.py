"""A set of op specs with their kernels."""

import keyword
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from graphop._kernels import Kernel, find_kernel
from graphop.api.op import Op, compile_op
from graphop.api.packs import NotInstalled, load_pack
from graphop.base.errors import Diagnostic, Location, SpecError, suggest
from graphop.ir.catalog import BUILT_IN_PREFIX, namespace_of, unknown_op
from graphop.runtime.compiled_kernels import check_compiled
from graphop.runtime.python_kernels import PythonKernel, check_signature, is_redefinition, kernel_location
from graphop.runtime.settings import read_environment, simd_level
from graphop.spec.built_in import built_in_files, built_in_spec
from graphop.spec.model import Spec
from graphop.spec.reader import read_spec_files

Source: TypeAlias = "str | os.PathLike[str] | Spec | Library"
K = TypeVar("K", bound=Kernel | PythonKernel)
_collector: ContextVar[list[Diagnostic] | None] = ContextVar("collector", default=None)
_trying = ContextVar("trying", default=False)


@contextmanager
def trying_kernels() -> Iterator[None]:
    """Has libraries take kernels for built-in ops too, which are to be tested against those."""
    token = _trying.set(True)
    try:
        yield
    finally:
        _trying.reset(token)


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
    """Specs by name. Built-in ones and packs are read on first use, and packs are not listed."""

    def __init__(self, own: dict[str, Spec]) -> None:
        self.own = own
        self.namespaces = set(filter(None, map(namespace_of, own)))

    def pack_of(self, name: str) -> "Library | None":
        """A namespace of the library's own hides the pack of that name."""
        namespace = namespace_of(name)
        return find_pack(namespace) if namespace and namespace not in self.namespaces else None

    def __getitem__(self, name: str) -> Spec:
        if name in self.own:
            return self.own[name]
        return pack.specs.own[name] if (pack := self.pack_of(name)) else built_in_spec(name)

    def __contains__(self, name: object) -> bool:
        if name in self.own or name in built_in_files():
            return True
        return isinstance(name, str) and (pack := self.pack_of(name)) is not None and name in pack.specs.own

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*built_in_files(), *self.own}))

    def __len__(self) -> int:
        return len({*built_in_files(), *self.own})


class UnknownOp(SpecError, AttributeError):
    """Also an AttributeError, so that `hasattr(ops, name)` works."""


class Ops:
    """A library's op classes and namespaces, as attributes."""

    def __init__(self, library: "Library", prefix: str = "") -> None:
        self._library, self._prefix = library, prefix

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if not self._prefix and name not in self._library.specs and self._library.names_inside(name):
            return Ops(self._library, f"{name}.")
        return self._library.op_class(self._prefix + name)

    def __dir__(self) -> Iterable[str]:
        if self._prefix:
            return [name.removeprefix(self._prefix) for name in self._library.names_inside(self._prefix[:-1])]
        return {name.partition(".")[0] for name in self._library.specs}


class Library:
    """The built-in ops, plus the specs in these files and folders, and the ops of these libraries.

    With a `namespace` such as "ge", those are called `ge.Name`, and so shadow nothing. `simd` forces a level, as
    GRAPHOP_SIMD does.
    """

    def __init__(self, *sources: "Source", namespace: str | None = None, simd: str | None = None) -> None:
        read_environment()
        if namespace is not None and (fault := _namespace_fault(namespace)):
            raise SpecError([Diagnostic("bad_name", f"{namespace!r} cannot be a namespace", fix=fault)])
        self.namespace, findings = namespace, list[Diagnostic]()
        specs = read_sources(sources, findings)
        renamed = (
            each if (name := self._full_name(each.name)) == each.name else replace(each, name=name) for each in specs
        )
        self.specs = Specs(by_name(renamed, findings))
        self.ops = Ops(self)
        self._simd, self._level = simd, simd_level(simd)
        self._kernels: dict[str, Kernel | PythonKernel] = {}
        self._classes: dict[str, type[Op]] = {}
        for other in (source for source in sources if isinstance(source, Library)):
            for name, kernel in other._kernels.items():
                if self._kernels.setdefault(self._full_name(name), kernel) is not kernel and not findings:
                    findings += self._check_kernel(self._full_name(name), kernel)
        _report(findings)

    def _full_name(self, name: str) -> str:
        return f"{self.namespace}.{name}" if self.namespace and not namespace_of(name) else name

    def _spec(self, name: str) -> Spec:
        if name not in self.specs:
            raise UnknownOp([unknown_op(self, name, []).diagnostic()])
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

        name = self._full_name(name)

        def register(function: K) -> K:
            if _trying.get() and name in built_in_files() and name not in self.specs.own:
                self.specs.own[name] = replace(built_in_spec(name), body=None)
            findings = list(self._check_kernel(name, function))
            _report(findings)
            if not findings:
                self._kernels[name] = function
            return function

        return register

    def _check_kernel(self, name: str, function: Kernel | PythonKernel) -> Iterator[Diagnostic]:
        place = kernel_location(function)
        if name not in self.specs:
            fix = suggest(name, self.specs.own) or "give the library its spec's folder, as in Library(folder)"
            yield Diagnostic("unknown_op", f"there is no op {name} for this kernel", place, fix)
        elif name not in self.specs.own:
            fix = "add a spec of that name to the library to replace it"
            owner = "its pack's" if namespace_of(name) else "a built-in"
            yield Diagnostic("duplicate_kernel", f"{name} has {owner} kernel already", place, fix)
        elif (first := self._kernels.get(name)) and not is_redefinition(first, function):
            yield Diagnostic("duplicate_kernel", f"{name} has a kernel already", place, "keep one")
        elif isinstance(function, Kernel):
            yield from check_compiled(self.specs[name], function)
        else:
            yield from check_signature(self.specs[name], function)

    def names_inside(self, namespace: str) -> list[str]:
        """The full names of a namespace's ops."""
        library = self.specs.pack_of(f"{namespace}.") or self
        return [name for name in library.specs.own if name.startswith(f"{namespace}.")]

    def kernel_of(self, name: str) -> Kernel | PythonKernel | None:
        if name in self.specs.own:
            return self._kernels.get(name)
        return pack.kernel_of(name) if (pack := self.specs.pack_of(name)) else find_kernel(name, self._level)

    def owns(self, spec: Spec) -> bool:
        """Whether it is one of the user's or a pack's, as against a built-in, even one that the user's shadows."""
        return self.specs.own.get(spec.name) is spec or bool(namespace_of(spec.name))

    def kernel_for(self, spec: Spec) -> Kernel | PythonKernel | None:
        return self.kernel_of(spec.name) if self.owns(spec) else find_kernel(spec.name, self._level)

    def __reduce__(self) -> tuple[Any, ...]:
        if self is default_library():
            return default_library, ()
        # The kernels come last, as their module may well be the one that holds this library.
        arguments = tuple(self.specs.own.values()), self.namespace, self._simd
        return _restore, arguments, {"_kernels": self._kernels}


def _namespace_fault(namespace: object) -> str:
    if not (isinstance(namespace, str) and namespace.isidentifier()) or keyword.iskeyword(namespace):
        return "use letters, digits and _"
    is_taken = f"{namespace}." == BUILT_IN_PREFIX or namespace in built_in_files()
    return "that name is graphop's, so choose another" if is_taken else ""


def find_pack(namespace: str) -> Library | None:
    """The installed pack of that name, which this imports."""
    try:
        pack: Library = load_pack(namespace, _as_pack)
    except NotInstalled:
        return None
    return pack


def _as_pack(target: object, namespace: str) -> Library:
    """An entry point names a library, a function that gives one, or a module that holds one."""
    found = vars(target).values() if isinstance(target, ModuleType) else [target() if callable(target) else target]
    libraries = [each for each in found if isinstance(each, Library)]
    if not libraries:
        raise TypeError("it must be a graphop.Library")
    pack = Library(*libraries, namespace=namespace)
    if namespace not in pack.specs.namespaces:
        raise ValueError(f"its library has no op in the namespace {namespace}")
    return pack


def read_sources(sources: Iterable[Source], findings: list[Diagnostic]) -> list[Spec]:
    specs: list[Spec] = []
    for source in sources:
        if isinstance(source, Library):
            specs += source.specs.own.values()
            continue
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


def _restore(specs: tuple[Spec, ...], namespace: str | None, simd: str | None) -> Library:
    return Library(*specs, namespace=namespace, simd=simd)


@cache
def default_library() -> Library:
    return Library()
