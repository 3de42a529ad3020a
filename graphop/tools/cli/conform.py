"""`graphop conform`."""

import argparse
from functools import partial

from graphop.base.errors import Diagnostic, GraphopError
from graphop.tools.cli import formats
from graphop.tools.cli.formats import counted, printable
from graphop.tools.cli.options import Commands, add_library_options
from graphop.tools.cli.validate import seconds


def register(commands: Commands) -> None:
    about = "test kernels against their ops' bodies or the built-in ops, on generated calls"
    parser = commands.add_parser("conform", help=about, description=about)
    parser.add_argument("ops", nargs="*", default=[], metavar="OP", help="by default, each that has a kernel")
    parser.add_argument("--calls", type=count, default=500, help="how many to try on each op (%(default)s)")
    parser.add_argument("--timeout", type=seconds, default=300, help="seconds for each op (%(default)s)")
    add_library_options(parser)
    parser.set_defaults(run=run, refuse=parser.error)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    from graphop.tools.trials import run_trials

    try:
        from graphop.tools.conformance.suite import trials
    except ModuleNotFoundError as error:
        message = f"conform needs {error.name}; run `pip install '.[testing]'` in graphop's checkout"
        raise GraphopError(message, "missing_package") from None
    if not (arguments.kernels or arguments.specs):
        arguments.refuse("name the kernels with --kernels MODULE, or an installed pack with --specs NAME")
    plan = partial(trials, arguments.specs, arguments.kernels, arguments.ops, arguments.calls)
    outcome = run_trials(plan, arguments.timeout, "test")
    if not (outcome.run or outcome.findings):
        outcome.findings.append(Diagnostic("nothing_found", "there is no kernel to test"))
    errors = sum(finding.severity == "error" for finding in outcome.findings)
    verdict = f"Found {counted(errors, 'problem')}." if errors else "No problems found." if outcome.run else ""
    print(*map(_text, outcome.findings), f"Tested {counted(outcome.run, 'kernel')}. {verdict}".strip(), sep="\n\n")
    return 1 if errors or not outcome.run else 0


def _text(finding: Diagnostic) -> str:
    if finding.code != "kernel_mismatch":
        return formats.text([finding])
    heading = formats.text([Diagnostic(finding.code, f"{finding.location}: {finding.message}")])
    return f"{heading}\nThe smallest failing call found:\n{printable(finding.fix)}"
