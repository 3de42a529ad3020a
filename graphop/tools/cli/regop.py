"""`graphop import` and `graphop export`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from graphop.api.library import by_name, default_library, read_sources
from graphop.base.errors import Diagnostic, Location, listing
from graphop.tools.cli import formats
from graphop.tools.cli.formats import counted
from graphop.tools.cli.models import import_model, is_model
from graphop.tools.cli.options import Commands
from graphop.tools.kernel_modules import source_of


def register(commands: Commands) -> None:
    parser = commands.add_parser("import", help="turn headers into op specs, or a TensorFlow model into a graph")
    sources = "a header with REG_OP or OpDef declarations, or a folder of them; or a .pb, .pbtxt or tfjs model.json"
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help=sources)
    parser.add_argument("-o", "--output", required=True, type=Path, help="the folder for specs, or the graph's file")
    parser.add_argument("--outputs", action="append", metavar="A,B", help="the model's nodes to compute")
    parser.add_argument("--bind", action="store_true", help="give a body to each op that a built-in can run")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the specs are out of date")
    parser.add_argument("--force", action="store_true", help="overwrite or remove specs that were edited")
    parser.add_argument("--format", choices=("text", "github"), default="text")
    parser.set_defaults(run=import_sources, refuse=parser.error)

    parser = commands.add_parser("export", help="write op specs to standard output as REG_OP")
    parser.add_argument("specs", nargs="+", metavar="SPEC", help="a spec file, a folder, a pack or an op's name")
    parser.set_defaults(run=export_specs)


def import_sources(arguments: argparse.Namespace) -> int:
    if arguments.outputs or any(map(is_model, arguments.sources)):
        return import_model(arguments)
    return import_headers(arguments)


def import_headers(arguments: argparse.Namespace) -> int:
    from graphop.tools.regop.binding import bound
    from graphop.tools.regop.reader import read_headers
    from graphop.tools.regop.spec_files import apply, changes

    findings: list[Diagnostic] = []
    ops = read_headers(arguments.sources, findings)
    ops = {name: bound(op) for name, op in ops.items()} if arguments.bind else ops
    is_empty, before = not ops and not findings, len(findings)
    needed = changes(ops, arguments.sources, arguments.output, findings, arguments.force)
    if is_empty and not needed:
        message = f"there is no REG_OP or OP_ADD in {listing(arguments.sources)}"
        findings.append(Diagnostic("nothing_found", message, Location(str(arguments.sources[0]))))
    if arguments.check:
        findings += [change.staleness for change in needed if change.staleness]
        summary = f"Compared {counted(len(ops), 'op')} with {arguments.output}"
    else:
        apply(needed)
        refused = {each.message.split()[0] for each in findings[before:] if each.severity == "error"}
        summary = f"Imported {counted(len(ops.keys() - refused), 'op')} into {arguments.output}"
        summary += f", bound {sum('body' in op.document for op in ops.values()):,} to built-ins" * arguments.bind
        for change in needed:
            if change.text is None:
                print(formats.printable(f"Removed {change.path}, as {change.op} is no longer declared."))
    errors = _report(findings, arguments.format)
    print(f"{summary}, with {counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}.")
    return 1 if errors else 0


def export_specs(arguments: argparse.Namespace) -> int:
    from graphop.tools.regop.export import write_header

    findings: list[Diagnostic] = []
    known = default_library().specs
    sources = (
        known[each] if not Path(each).exists() and each in known else source_of(each) for each in arguments.specs
    )
    specs = (replace(spec, name=spec.name.rpartition(".")[2]) for spec in read_sources(sources, findings))
    header = write_header(by_name(specs, findings).values(), findings)
    if _report(findings):
        return 1
    sys.stdout.buffer.write(header.encode())
    return 0


def _report(findings: list[Diagnostic], format: str = "text") -> int:
    """Gives the number of errors."""
    if findings and format == "github":
        print(formats.github(findings))
    elif findings:
        print(formats.text(findings), file=sys.stderr)
    return sum(finding.severity == "error" for finding in findings)
