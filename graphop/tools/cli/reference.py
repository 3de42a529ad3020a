"""`graphop ops`, `docs`, `stubs` and `schema`: what there is to read about ops and formats."""

import argparse
import json
import shutil
import textwrap
from pathlib import Path

from graphop.api.library import default_library
from graphop.api.packs import installed_packs
from graphop.base.errors import GraphopError
from graphop.base.files import write_atomically
from graphop.spec import describe
from graphop.tools.cli.formats import printable
from graphop.tools.cli.options import Commands, add_library_options, library_of
from graphop.tools.reference.page import by_family, reference_page
from graphop.tools.reference.stubs import stub_file


def register(commands: Commands) -> None:
    parsers = {}
    for name, run, about in (
        ("ops", _ops, "list the ops, or describe one"),
        ("docs", _docs, "write the op reference in Markdown; with --specs, that of your own ops"),
        ("stubs", _stubs, "write the type stub of the built-in ops"),
        ("schema", _schema, "write JSON Schema for spec and graph files"),
    ):
        parsers[name] = commands.add_parser(name, help=about, description=about)
        parsers[name].set_defaults(run=run, refuse=parsers[name].error)
    parsers["ops"].add_argument("name", nargs="?", metavar="NAME")
    parsers["schema"].add_argument("kind", nargs="?", choices=("spec", "graph"), help="for one kind of file only")
    for name in ("ops", "docs"):
        add_library_options(parsers[name], kernels=False)
    for name in ("docs", "stubs", "schema"):
        parsers[name].add_argument("-o", "--output", type=Path, metavar="FILE", help="in place of standard output")
        parsers[name].add_argument("--check", action="store_true", help="write nothing, and fail if FILE is stale")


def _ops(arguments: argparse.Namespace) -> int:
    library = library_of(arguments)
    if arguments.name:
        print(printable(describe.docstring(library.op_class(arguments.name).spec)))
        return 0
    column = max(map(len, library.specs))
    room = max(shutil.get_terminal_size((160, 24)).columns - column - 4, 30)
    for family, specs in by_family(library.specs.values()).items():
        lines = (f"  {spec.name:<{column}}  {textwrap.shorten(describe.summary(spec), room)}" for spec in specs)
        print(printable("\n".join([f"{family}:", *map(str.rstrip, lines)])))
    if packs := [name for name in installed_packs() if name not in library.specs.namespaces]:
        print(printable(f"Installed packs, which `--specs NAME` lists: {', '.join(packs)}"))
    return 0


def _docs(arguments: argparse.Namespace) -> int:
    specs = library_of(arguments).specs
    if arguments.output and arguments.output.is_dir():
        arguments.output /= "ops.md"
    return _deliver(reference_page((specs.own or specs).values()), arguments)


def _stubs(arguments: argparse.Namespace) -> int:
    return _deliver(stub_file(default_library().specs.values()), arguments)


def _schema(arguments: argparse.Namespace) -> int:
    from graphop.tools.reference.schema import json_schema

    return _deliver(json.dumps(json_schema(arguments.kind), indent=2) + "\n", arguments)


def _deliver(text: str, arguments: argparse.Namespace) -> int:
    path: Path | None = arguments.output
    if path is None and arguments.check:
        arguments.refuse("--check needs -o FILE")
    elif path is None:
        print(printable(text), end="")
    elif not arguments.check:
        with write_atomically(path) as file:
            file.write(text.encode())
    elif not path.is_file() or path.read_text("utf-8", errors="replace") != text:
        raise GraphopError(f"{path} is stale; run the same command without --check", "stale_file")
    return 0
