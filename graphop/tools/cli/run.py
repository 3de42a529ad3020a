"""`graphop run`."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

from graphop.api.graph import Graph, load
from graphop.base.errors import GraphopError, listing
from graphop.runtime.profiles import Profile, Watcher
from graphop.text.documents import normal_name
from graphop.tools.cli import formats
from graphop.tools.cli.options import Commands, add_library_options, library_of
from graphop.tools.kernel_modules import failure_location

_QUIET_SECONDS = 0.5  # A run that ends sooner shows no progress bar.


def register(commands: Commands) -> None:
    about = "run a graph"
    parser = commands.add_parser("run", help=about, description=about)
    parser.add_argument("graph", metavar="GRAPH")
    parser.add_argument("values", nargs="*", default=[], metavar="name=VALUE", help="a literal, a file, or FILE:COLUMN")
    parser.add_argument(
        "--inputs",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="an .npz, .json, .yaml, .csv or .parquet file of values",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="save the results as .npz, .npy, .json, .csv or .parquet; - prints JSON"
    )
    parser.add_argument("--node", action="append", metavar="NAME", help="give this node's value instead of the outputs")
    parser.add_argument("--profile", action="store_true", help="show the time and memory of each node")
    parser.add_argument("--no-optimize", action="store_true", help="run every node by itself")
    add_library_options(parser)
    parser.set_defaults(run=run, refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    from graphop.tools.cli import feeds, results

    texts = _named_values(arguments)
    for path in arguments.inputs:
        if path.suffix.lower() not in feeds.SUFFIXES:
            arguments.refuse(f"--inputs takes {listing(feeds.SUFFIXES)}, not {path}; an .npy file goes in name=FILE")
    is_piped = arguments.output == "-"
    target = None if is_piped or arguments.output is None else Path(arguments.output)
    if target and target.suffix.lower() not in results.WRITERS:
        arguments.refuse(f"-o takes {listing([*results.WRITERS, '-'])}, not {target}")

    library = library_of(arguments)
    with warnings.catch_warnings(action="ignore"):  # They are shown as findings.
        graph = load(arguments.graph, library=library, optimize=not arguments.no_optimize)
    if graph.warnings:
        print(formats.text(graph.warnings), file=sys.stderr)
    if target:
        results.check_target(target, arguments.node or graph.spec.outputs)
    given: dict[str, Any] = {}
    for path in arguments.inputs:
        given |= feeds.read_feeds(path, graph.spec.inputs)
    given |= {name: feeds.argument_value(name, text, graph.spec.inputs) for name, text in texts.items()}
    watcher = Profile() if arguments.profile else Watcher()
    found = _run(graph, given, arguments.node, watcher)
    if target:
        results.save(found, target)
    elif is_piped:
        results.print_json(found)
    else:
        print("\n".join(results.summary(name, array) for name, array in found.items()))
    if arguments.profile:
        print(watcher, file=sys.stderr if is_piped else sys.stdout)
    return 0


def _named_values(arguments: argparse.Namespace) -> dict[str, str]:
    texts: dict[str, str] = {}
    for value in arguments.values:
        written, equals, text = value.partition("=")
        name = normal_name(written.strip())
        if not (name and equals and text.strip()):
            arguments.refuse(f"{value!r} is not name=VALUE; quote a value that has spaces, as in 'seed=[1, 2]'")
        if name in texts:
            arguments.refuse(f"{name} is given twice")
        texts[name] = text.strip()
    return texts


def _run(graph: Graph, feeds: dict[str, Any], nodes: list[str] | None, watcher: Watcher) -> dict[str, Any]:
    try:
        if not sys.stderr.isatty():
            return graph.run(feeds, nodes, watcher)
        from tqdm import tqdm

        with tqdm(
            desc=formats.printable(graph.spec.name), unit="round", delay=_QUIET_SECONDS, leave=False, miniters=0
        ) as bar:
            return graph.run(feeds, nodes, _WithProgress(watcher, bar))
    except (GraphopError, BrokenPipeError):
        raise
    except Exception as error:
        if (place := failure_location(error)) is None:
            raise
        raise GraphopError(f"{place}: a kernel raised {type(error).__name__}: {error}", "kernel_failed") from None


class _WithProgress(Watcher):
    def __init__(self, watcher: Watcher, bar: Any) -> None:
        self.watcher, self.bar, self.wants_timings = watcher, bar, watcher.wants_timings

    def tick(self, done: int, total: int) -> None:
        self.bar.total = total or None
        self.bar.update(done - self.bar.n)

    def record(self, *timed: Any) -> None:
        self.watcher.record(*timed)
