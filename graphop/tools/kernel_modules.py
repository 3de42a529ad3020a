"""Makes a library of some specs and the modules that hold their kernels, as `--specs` and `--kernels` do."""

import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from graphop.api.library import Library, by_name, collecting, find_pack, is_built_in, read_sources
from graphop.base.errors import Diagnostic, FileError, Location
from graphop.base.files import real_path
from graphop.ir.catalog import namespace_of
from graphop.spec.model import Spec

_FORMS = "define `library = graphop.Library(folder)` with `@library.kernel` functions, or `def register(library)`"


def assemble_library(
    sources: Iterable[str], modules: Iterable[str], findings: list[Diagnostic], checked: Iterable[Spec] = ()
) -> Library:
    """A module holds a `Library`, whose specs and kernels join in, or has a `register(library)` function.

    The `checked` specs join in too, unless one of the libraries has them already under a namespace.
    """
    with collecting(findings), redirect_stdout(sys.stderr):  # A stray print must not end up in a report.
        given = []
        for text in sources:
            try:
                given.append(source_of(text))
            except FileError as error:
                findings += error.diagnostics
        imported = {module: name for name in modules if (module := _import(name, findings))}
        held = (library for module in imported for library in _libraries_in(module))
        libraries = dict.fromkeys([*held, *(each for each in given if isinstance(each, Library))])
        own = by_name((spec for library in libraries for spec in library.specs.own.values()), findings)
        renamed = {spec.location.resolved() for name, spec in own.items() if namespace_of(name)}
        plain = [*checked, *read_sources((each for each in given if not isinstance(each, Library)), findings)]
        own |= by_name((spec for spec in plain if not renamed or spec.location.resolved() not in renamed), findings)
        library = Library(*(spec for spec in own.values() if not is_built_in(spec)))
        for other in libraries:
            for name in other.specs.own:
                if kernel := other.kernel_of(name):
                    library.kernel(name)(kernel)
        for module, name in imported.items():
            _register(module, name, library, findings)
    return library


def source_of(text: str) -> str | Library:
    """A path, an installed pack's name, or `NAMESPACE=PATH`. A path that exists comes first."""
    namespace, equals, path = text.partition("=")
    if os.path.lexists(text) or not namespace.isidentifier():
        return text
    return Library(path, namespace=namespace) if equals else find_pack(text) or text


def _libraries_in(module: ModuleType) -> list[Library]:
    return [value for value in vars(module).values() if isinstance(value, Library)]


def _register(module: ModuleType, name: str, library: Library, findings: list[Diagnostic]) -> None:
    try:
        if hasattr(module, "register"):
            module.register(library)
        elif not _libraries_in(module):
            place = Location(getattr(module, "__file__", None) or name)
            findings.append(Diagnostic("bad_kernels", f"{name} holds no library of kernels", place, _FORMS))
    except Exception as error:
        findings += _failure(f"{name}.register failed", error)


def _import(name: str, findings: list[Diagnostic]) -> ModuleType | None:
    """A file may import its neighbours, as under `python FILE`. A name is found as under `python -m NAME`."""
    path = Path(name)
    is_file = path.suffix in (".py", ".pyx", ".so") or os.sep in name
    folder, module = (real_path(path.parent), path.name.partition(".")[0]) if is_file else (Path.cwd(), name)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        found = None if is_file and not path.exists() else importlib.util.find_spec(module)
        if found is None:
            fix = f"build it with `cythonize -i {name}`" if path.suffix == ".pyx" else "name a module or a .py file"
            findings.append(Diagnostic("bad_kernels", f"there is no kernels module {name}", Location(name), fix))
        elif is_file and real_path(Path(found.origin or "").parent) not in (folder, folder / module):
            message = f"the name of {name} is taken by the module at {found.origin}"
            findings.append(Diagnostic("bad_kernels", message, Location(name), "rename the file"))
        else:
            return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        findings += _failure(f"importing {name} failed", error)
    return None


def _failure(what: str, error: BaseException) -> list[Diagnostic]:
    if isinstance(error, FileError):
        return error.diagnostics
    place = failure_location(error)
    return [Diagnostic("bad_kernels", f"{what} with {type(error).__name__}: {error}", place, "mend the module")]


def failure_location(error: BaseException) -> Location | None:
    """The innermost line of the user's own code that an exception came through."""
    if isinstance(error, SyntaxError) and error.filename:
        return Location(error.filename, error.lineno or 1, error.offset or 1)
    not_theirs = (
        "<",
        "pyx/",
        *(f"{folder}{os.sep}" for folder in (Path(__file__).parents[1], Path(os.__file__).parent)),
    )
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(not_theirs) and "site-packages" not in frame.filename:
            return Location(frame.filename, frame.lineno or 1, (frame.colno or 0) + 1)
    return None
