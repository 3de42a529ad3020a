"""`graphop draw`."""

import argparse
from pathlib import Path

from graphop.api.graph import load
from graphop.base.files import write_atomically
from graphop.tools.cli.options import Commands, add_library_options, library_of

_SUFFIXES = {".mmd": "mermaid", ".mermaid": "mermaid", ".dot": "dot", ".gv": "dot", ".svg": "svg"}


def register(commands: Commands) -> None:
    about = "draw a graph, with dtypes and shapes on its edges"
    parser = commands.add_parser("draw", help=about, description=about)
    parser.add_argument("graph", metavar="GRAPH")
    formats = dict.fromkeys(_SUFFIXES.values())
    parser.add_argument("--format", choices=formats, help="by default, that of FILE's suffix, or else mermaid")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="in place of standard output")
    add_library_options(parser)
    parser.set_defaults(run=run, refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    path: Path | None = arguments.output
    format = arguments.format or (_SUFFIXES.get(path.suffix.lower(), "") if path else "mermaid")
    if not format:
        arguments.refuse(f"the name {path} does not tell the format; end it in .mmd, .dot or .svg, or add --format")
    picture = load(arguments.graph, library=library_of(arguments)).draw(format)
    if path is None:
        print(picture, end="")
    else:
        with write_atomically(path) as file:
            file.write(picture.encode())
    return 0
