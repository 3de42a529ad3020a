"""`graphop import` and `graphop export`."""

import argparse
import sys
from pathlib import Path

from graphop.api.library import Library
from graphop.base.errors import Diagnostic, listing
from graphop.spec.built_in import built_in_files
from graphop.tools.cli import formats
from graphop.tools.cli.formats import counted
from graphop.tools.cli.options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("import", help="turn REG_OP headers into op specs")
    parser.add_argument("headers", nargs="+", type=Path, metavar="HEADER", help="a header, or a folder of them")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder for the specs")
    parser.add_argument("--force", action="store_true", help="overwrite specs that were edited")
    parser.set_defaults(run=import_headers)

    parser = commands.add_parser("export", help="write op specs to standard output as REG_OP")
    parser.add_argument("specs", nargs="+", metavar="SPEC", help="a spec file, a folder, or a built-in op's name")
    parser.set_defaults(run=export_specs)


def import_headers(arguments: argparse.Namespace) -> int:
    from graphop.tools.regop.reader import read_headers
    from graphop.tools.regop.spec_files import save_specs

    findings: list[Diagnostic] = []
    ops = read_headers(arguments.headers, findings)
    if not ops and not findings:
        findings.append(Diagnostic("nothing_found", f"there is no REG_OP in {listing(arguments.headers)}"))
    saved = save_specs(ops.values(), arguments.output, arguments.force, findings) if ops else 0
    errors = _report(findings)
    print(f"Imported {counted(saved, 'op')} into {arguments.output}, with", end=" ")
    print(f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}.")
    return 1 if errors else 0


def export_specs(arguments: argparse.Namespace) -> int:
    from graphop.tools.regop.export import write_header

    findings: list[Diagnostic] = []
    sources = (each if Path(each).exists() else built_in_files().get(each, each) for each in arguments.specs)
    sys.stdout.buffer.write(write_header(Library(*sources).specs.own.values(), findings).encode())
    return _report(findings)


def _report(findings: list[Diagnostic]) -> int:
    """Gives the number of errors."""
    if findings:
        print(formats.text(findings), file=sys.stderr)
    return sum(finding.severity == "error" for finding in findings)
