"""`graphop import` and `graphop export`."""

import argparse
import sys
from pathlib import Path

from graphop.api.library import Library
from graphop.base.errors import Diagnostic, Location, listing
from graphop.spec.built_in import built_in_files
from graphop.tools.cli import formats
from graphop.tools.cli.formats import counted
from graphop.tools.cli.options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("import", help="turn REG_OP and OpDef declarations into op specs")
    parser.add_argument("headers", nargs="+", type=Path, metavar="HEADER", help="a header, or a folder of them")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder for the specs")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the specs are out of date")
    parser.add_argument("--force", action="store_true", help="overwrite or remove specs that were edited")
    parser.add_argument("--format", choices=("text", "github"), default="text")
    parser.set_defaults(run=import_headers)

    parser = commands.add_parser("export", help="write op specs to standard output as REG_OP")
    parser.add_argument("specs", nargs="+", metavar="SPEC", help="a spec file, a folder, or a built-in op's name")
    parser.set_defaults(run=export_specs)


def import_headers(arguments: argparse.Namespace) -> int:
    from graphop.tools.regop.reader import read_headers
    from graphop.tools.regop.spec_files import apply, changes

    findings: list[Diagnostic] = []
    ops = read_headers(arguments.headers, findings)
    is_empty, before = not ops and not findings, len(findings)
    needed = changes(ops, arguments.headers, arguments.output, findings, arguments.force)
    if is_empty and not needed:
        message = f"there is no REG_OP or OP_ADD in {listing(arguments.headers)}"
        findings.append(Diagnostic("nothing_found", message, Location(str(arguments.headers[0]))))
    if arguments.check:
        findings += [change.staleness for change in needed if change.staleness]
        summary = f"Compared {counted(len(ops), 'op')} with {arguments.output}"
    else:
        apply(needed)
        refused = {each.message.split()[0] for each in findings[before:] if each.severity == "error"}
        summary = f"Imported {counted(len(ops.keys() - refused), 'op')} into {arguments.output}"
        for change in needed:
            if change.text is None:
                print(formats.printable(f"Removed {change.path}, as {change.op} is no longer declared."))
    errors = _report(findings, arguments.format)
    print(f"{summary}, with {counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}.")
    return 1 if errors else 0


def export_specs(arguments: argparse.Namespace) -> int:
    from graphop.tools.regop.export import write_header

    findings: list[Diagnostic] = []
    sources = (each if Path(each).exists() else built_in_files().get(each, each) for each in arguments.specs)
    header = write_header(Library(*sources).specs.own.values(), findings)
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
