"""What several commands share: `--specs`, `--kernels` and the library that they make."""

import argparse
from typing import TypeAlias

from graphop.api.library import Library
from graphop.base.errors import Diagnostic, SpecError
from graphop.tools.kernel_modules import assemble_library

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_library_options(parser: argparse.ArgumentParser, kernels: bool = True) -> None:
    about = "add a folder or file of op specs, the same as NAMESPACE=PATH, or an installed pack"
    parser.add_argument("--specs", action="append", default=[], metavar="SPECS", help=about)
    parser.set_defaults(kernels=[])
    if kernels:
        parser.add_argument("--kernels", action="append", metavar="MODULE", help="a module or .py file of kernels")


def library_of(arguments: argparse.Namespace) -> Library:
    findings: list[Diagnostic] = []
    library = assemble_library(arguments.specs, arguments.kernels, findings)
    if findings:
        raise SpecError(findings)
    return library
