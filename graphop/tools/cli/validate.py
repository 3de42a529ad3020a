"""`graphop validate`."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from graphop.base import limits
from graphop.base.errors import Location
from graphop.tools.cli import formats
from graphop.tools.cli.formats import counted
from graphop.tools.cli.options import Commands, add_library_options

if TYPE_CHECKING:
    from graphop.tools.validation.report import Report


def register(commands: Commands) -> None:
    about = "check specs and graphs, run their examples, and report breaking changes"
    parser = commands.add_parser("validate", help=about, description=about)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file, or a folder to search")
    parser.add_argument("--against", metavar="GIT_REF", help="also report what breaks callers of the version there")
    parser.add_argument("--format", choices=("text", "json", "github", "sarif"), default="text")
    parser.add_argument(
        "--timeout", type=seconds, default=limits.EXAMPLE_SECONDS, help="seconds for each example (%(default)s)"
    )
    add_library_options(parser)
    parser.set_defaults(run=run)


def seconds(text: str) -> float:
    if not 1e-3 <= float(text) <= 1e6:
        raise argparse.ArgumentTypeError("must be from 0.001 to 1000000 seconds")
    return float(text)


def run(arguments: argparse.Namespace) -> int:
    from graphop.tools.validation.report import validate

    report = validate(
        arguments.paths,
        specs=arguments.specs,
        kernels=arguments.kernels,
        against=arguments.against,
        timeout=arguments.timeout,
    )
    if arguments.format == "json":
        print(formats.json_report(report.findings, asdict(report.counts)))
    elif arguments.format == "sarif":
        print(formats.sarif(report.findings, Location(str(arguments.paths[0]))))
    else:
        render = formats.github if arguments.format == "github" else formats.text
        print("\n\n".join(filter(None, [render(report.findings), _summary(report)])))
    return 1 if any(finding.severity == "error" for finding in report.findings) else 0


def _summary(report: "Report") -> str:
    counts = report.counts
    not_run = f" ({counts.examples_not_run} not run)" if counts.examples_not_run else ""
    others = f" Passed over {counted(counts.other_files, 'other YAML file')}." if counts.other_files else ""
    verdict = f"Found {counted(len(report.findings), 'problem')}." if report.findings else "No problems found."
    checked = f"Checked {counted(counts.specs, 'spec')} and {counted(counts.graphs, 'graph')}"
    return f"{checked}, and ran {counted(counts.examples_run, 'example')}{not_run}.{others} {verdict}"
