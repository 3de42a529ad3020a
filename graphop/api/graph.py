"""Loading and running graphs."""

import os
import warnings
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphop.api.library import Library, default_library
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, GraphError, Location, Problem, rationed_suggestions
from graphop.compiler.environment import compiling
from graphop.compiler.planning import check_graph
from graphop.compiler.selection import select_outputs
from graphop.frontends.yaml.reader import Reader
from graphop.ir.model import Definition
from graphop.runtime.profiles import Profile, Watcher
from graphop.runtime.runners import Environment, GraphRunner
from graphop.runtime.streams import Streams
from graphop.spec.model import Spec

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import networkx as nx

    from graphop.drawing.outline import Outline
    from graphop.ir.recorder import Recorder


def load(path: str | os.PathLike[str], *, library: Library | None = None, optimize: bool = True) -> "Graph":
    """Reads, checks and plans a graph file. With `optimize=False`, every node runs by itself."""
    return _load(Path(path), os.fspath(path), Path(path).parent, library, optimize)


def loads(
    text: str | bytes,
    *,
    library: Library | None = None,
    optimize: bool = True,
    folder: str | os.PathLike[str] | None = None,
) -> "Graph":
    """As `load`, for a graph in a string. The files that it uses must be in or below `folder`."""
    return _load(text, "<graph>", None if folder is None else Path(folder), library, optimize)


def _load(
    source: Path | str | bytes, file: str, folder: Path | None, library: Library | None, optimize: bool
) -> "Graph":
    library = library or default_library()
    findings: list[Diagnostic] = []
    with compiling(), rationed_suggestions():
        definition = Reader(library, findings).read(source, file, folder)
        if definition is None:
            raise GraphError(findings)
        graph = Graph(definition, library, optimize, Streams(), findings)
    for finding in graph.warnings:
        warnings.warn(str(finding), stacklevel=3)
    return graph


def new_recorder(name: str, location: Location, library: Library, default_float: str = "float32") -> "Recorder":
    """For the other front ends. `Graph(recorder.finish(), library)` is what they have built."""
    from graphop.compiler.inference import TypeInference
    from graphop.ir.recorder import Recorder

    return Recorder(
        name, library, TypeInference(Environment(library, Streams()), default_float), location, default_float
    )


class Graph:
    """A checked and planned graph. Any number of threads may run it at once."""

    def __init__(
        self,
        definition: Definition,
        library: Library,
        optimize: bool = True,
        streams: Streams | None = None,
        found: Sequence[Diagnostic] = (),
        *,
        warns_of_same_seed: bool = False,
    ) -> None:
        """With `warns_of_same_seed`, the clashes that `same_seed` excuses are among its `warnings`."""
        streams = streams or Streams()
        self._environment = Environment(library, streams)
        draft = check_graph(definition, self._environment, found, warns_of_same_seed)
        self.warnings = draft.warnings
        self._seeds = draft.seeds
        self.library, self.optimize = library, optimize
        self._definition, self._streams, self._nodes = definition, streams, draft.lowering.results
        self._is_stateful = draft.lowering.builder.is_stateful
        self._runners: dict[tuple[tuple[str, ...] | None, bool], GraphRunner] = {}
        self._main = self._runner(None, optimize)
        self._main.adopt(draft)

    @property
    def spec(self) -> Spec:
        """The graph's name, doc, inputs, outputs and examples."""
        return replace(self._definition.spec, stateful=self._is_stateful)

    def run(
        self,
        feeds: Mapping[str, Any] | None = None,
        outputs: Iterable[str] | None = None,
        watcher: Watcher | None = None,
    ) -> dict[str, Array]:
        """The outputs by name. `outputs` may name any nodes instead, and then only what they need runs."""
        if type(feeds) is not dict:
            feeds = self._as_dict(feeds)
        return self._run(None if outputs is None else _names(outputs), (), feeds, watcher)

    def __call__(self, /, *args: Any, **feeds: Any) -> dict[str, Array]:
        return self._run(None, args, feeds, None)

    def profile(self, feeds: Mapping[str, Any] | None = None, outputs: Iterable[str] | None = None) -> Profile:
        """Runs once, and gives the results with the time and memory of each node."""
        profile = Profile()
        profile.results = self.run(feeds, outputs, profile)
        return profile

    def map(
        self,
        feeds: Iterable[Mapping[str, Any]],
        executor: "Executor | None" = None,
        *,
        outputs: Iterable[str] | None = None,
        in_flight: int | None = None,
        threads: int = 1,
        progress: bool = False,
    ) -> Generator[dict[str, Array], None, None]:
        """Yields what `run` gives for each mapping, in order, with or without an executor.

        At most `in_flight` runs are at the executor at once (by default four for each CPU here), each on `threads`
        threads. `progress` shows a bar on a terminal. A stateful graph's runs take turns in this process.
        """
        from graphop.api.mapping import spread

        return spread(self, feeds, executor, None if outputs is None else _names(outputs), in_flight, threads, progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as YAML, with its large arrays and its subgraphs beside that. It loads to the same bits."""
        from graphop.ir.writer import save

        with compiling():
            save(self._definition, Path(path))

    def draw(self, format: str = "mermaid") -> str:
        """A picture, as "mermaid", "dot" or, with pygraphviz installed, "svg"."""
        from graphop.drawing.pictures import draw

        return draw(self._outline(), format)

    def to_networkx(self) -> "nx.DiGraph[str]":
        """A new acyclic graph of the inputs and named nodes, each with its `op`, `dtype` and `shape`."""
        return self._outline().to_networkx()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from graphop.drawing.pictures import notebook_display

        return notebook_display(self._outline())

    def _outline(self) -> "Outline":
        from graphop.drawing.outline import Outline

        return Outline(self._definition, Environment(self.library, Streams()))

    def reset(self) -> None:
        """Rewinds the stateful nodes to the start of their streams."""
        self._streams.reset()

    def _as_dict(self, feeds: Any) -> dict[str, Any]:
        if feeds is not None and not hasattr(feeds, "keys"):
            problem = Problem("bad_feeds", f"the feeds are a {type(feeds).__name__}", "pass a mapping of input names")
            raise problem.input_error(str(self._main.origin))
        return {} if feeds is None else dict(feeds)

    def _runner(self, wanted: tuple[str, ...] | None, optimize: bool) -> GraphRunner:
        if (wanted, optimize) not in self._runners:
            definition = self._definition if wanted is None else select_outputs(self._definition, wanted, self._nodes)
            self._runners[wanted, optimize] = GraphRunner(
                definition, self._environment, self._is_stateful, self._seeds, optimize
            )
        return self._runners[wanted, optimize]

    def _run(
        self, wanted: tuple[str, ...] | None, args: tuple[Any, ...], feeds: dict[str, Any], watcher: Watcher | None
    ) -> dict[str, Array]:
        runner = self._main if wanted is None else self._runner(wanted, self.optimize)
        results: dict[str, Array] = runner._run(args, feeds, watcher)
        return results

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._definition, self.library, self.optimize, self._streams)

    def __repr__(self) -> str:
        return f"<Graph {self.spec.name}({', '.join(self.spec.inputs)}) -> {', '.join(self.spec.outputs)}>"


def _names(outputs: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(str, outputs if isinstance(outputs, Iterable) and not isinstance(outputs, str) else [outputs]))


def _restore(definition: Definition, library: Library, optimize: bool, streams: Streams) -> Graph:
    with compiling():
        return Graph(definition, library, optimize, streams)
