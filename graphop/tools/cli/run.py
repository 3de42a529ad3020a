"""`graphop run`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from graphop.api.graph import Graph, load
from graphop.base.errors import GraphopError
from graphop.runtime.profiles import Profile, Watcher
from graphop.text.documents import normal_name
from graphop.tools.cli.formats import printable
from graphop.tools.cli.options import Commands, add_library_options, library_of
from graphop.tools.kernel_modules import failure_location

_QUIET_SECONDS = 0.5  # A run that ends sooner shows no progress bar.


def register(commands: Commands) -> None:
    about = "run a graph"
    parser = commands.add_parser("run", help=about, description=about)
    parser.add_argument("graph", metavar="GRAPH")
    parser.add_argument("values", nargs="*", default=[], metavar="name=VALUE", help="a literal or an .npy file")
    parser.add_argument(
        "--inputs",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="an .npz, .json or .yaml file of values",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the results as .npz or .json")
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
            arguments.refuse(f"--inputs takes an .npz, .json or .yaml file, not {path}; an .npy file goes in name=FILE")
    if arguments.output and arguments.output.suffix.lower() not in results.SUFFIXES:
        arguments.refuse(f"-o takes an .npz or .json file, not {arguments.output}")
    if arguments.output and not arguments.output.parent.is_dir():  # Known now, and not only after a long run.
        raise GraphopError(f"cannot write {arguments.output}: its folder does not exist", "unwritable_file")

    graph = load(arguments.graph, library=library_of(arguments), optimize=not arguments.no_optimize)
    given: dict[str, Any] = {}
    for path in arguments.inputs:
        given |= feeds.read_feeds(path, graph.spec.inputs)
    given |= {name: feeds.argument_value(name, text) for name, text in texts.items()}
    watcher = Profile() if arguments.profile else Watcher()
    found = _run(graph, given, arguments.node, watcher)
    if arguments.output:
        results.save(found, arguments.output)
    else:
        print("\n".join(results.summary(name, array) for name, array in found.items()))
    if arguments.profile:
        print(watcher)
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

        with tqdm(desc=printable(graph.spec.name), unit="round", delay=_QUIET_SECONDS, leave=False, miniters=0) as bar:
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
