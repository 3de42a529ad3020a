"""Checks files and folders of specs and graphs, and gathers every finding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from graphop.api.graph import Graph, load
from graphop.api.library import Library, is_built_in, read_sources
from graphop.base import limits
from graphop.base.errors import Diagnostic, FileError, Location
from graphop.base.files import real_path
from graphop.base.forks import collector_paused
from graphop.spec.model import Example, Spec, python_name
from graphop.text.documents import read_documents, yaml_files
from graphop.tools.kernel_modules import assemble_library
from graphop.tools.validation.declarations import Declaration, declarations_in
from graphop.tools.validation.examples import Subject, run_example
from graphop.tools.validation.history import changes_since
from graphop.tools.validation.isolation import Died, run_isolated

_WHAT_WE_READ = "a spec has the key `op`, and a graph the key `graph`"


@dataclass
class Counts:
    specs: int = 0
    graphs: int = 0
    other_files: int = 0
    examples_run: int = 0
    examples_not_run: int = 0


@dataclass
class Report:
    findings: list[Diagnostic] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)


@dataclass
class _Trial:
    spec: Spec
    example: Example
    subject: Subject


def validate(
    paths: Sequence[Path],
    *,
    specs: Sequence[str] = (),
    kernels: Sequence[str] = (),
    against: str | None = None,
    timeout: float = limits.EXAMPLE_SECONDS,
) -> Report:
    """Graphs may use the specs among the paths and those in `specs`, whose kernels are in the modules `kernels`."""
    report = Report()
    with collector_paused():
        declarations = list(_read(paths, report))
        if against is not None:
            report.findings += changes_since(against, paths, declarations)
    own = [each.spec for each in declarations if each.kind == "spec" and each.spec]
    library = assemble_library([*own, *read_sources(specs, report.findings)], kernels, report.findings)
    trials = [*_op_trials(own, library, report), *_graph_trials(declarations, library, report)]
    _run(trials, timeout, report)
    report.findings = _tidied(report.findings, declarations)
    return report


def _read(paths: Sequence[Path], report: Report) -> Iterator[Declaration]:
    seen: dict[Path, list[Declaration]] = {}
    for path in paths:
        files = yaml_files(path) if path.is_dir() else [path]
        for file in files:
            if (real := real_path(file)) not in seen:
                seen[real] = declarations_in(file, str(file), report.findings)
                report.counts.other_files += not seen[real]
                report.counts.graphs += sum(each.kind == "graph" for each in seen[real])
                report.counts.specs += sum(each.kind == "spec" and bool(each.name) for each in seen[real])
                yield from seen[real]
        if not any(seen[real_path(file)] for file in files):
            report.findings += _nothing_in(path)


def _nothing_in(path: Path) -> list[Diagnostic]:
    faults: list[Diagnostic] = []
    if path.is_file():
        read_documents(path, str(path), faults)
    nothing = Diagnostic("nothing_found", "there is no op spec or graph here", Location(str(path)), _WHAT_WE_READ)
    return faults or [nothing]


def _op_trials(specs: list[Spec], library: Library, report: Report) -> Iterator[_Trial]:
    for spec in filter(lambda spec: spec.examples, specs):
        # Any other spec of a built-in's name is among the library's own, and so gets no built-in kernel.
        own = library.specs.own.get(spec.name)
        if (is_built_in(spec) if own is None else own is spec) and library.kernel_of(spec.name) is not None:
            yield from (_Trial(spec, example, partial(_call_op, library, spec)) for example in spec.examples)
        else:
            report.counts.examples_not_run += len(spec.examples)


def _call_op(library: Library, spec: Spec, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    op = library.op_class(spec.name)(**{python_name(name): value for name, value in attrs.items()})
    results = op(**inputs)
    return dict(zip(spec.outputs, [results] if len(spec.outputs) == 1 else results, strict=True))


def _graph_trials(declarations: list[Declaration], library: Library, report: Report) -> Iterator[_Trial]:
    for path in dict.fromkeys(each.path for each in declarations if each.kind == "graph"):
        try:
            graph = load(path, library=library)
        except FileError as error:
            report.findings += error.diagnostics
        else:
            spec = graph.spec
            yield from (_Trial(spec, example, partial(_run_graph, graph)) for example in spec.examples)


def _run_graph(graph: Graph, inputs: dict[str, Any], _: dict[str, Any]) -> dict[str, Any]:
    graph.reset()
    return graph.run(inputs)


def _run(trials: list[_Trial], timeout: float, report: Report) -> None:
    while trials:
        done = 0
        try:
            for findings in run_isolated([partial(run_example, t.spec, t.example, t.subject) for t in trials], timeout):
                done += 1
                report.counts.examples_run += findings is not None
                report.counts.examples_not_run += findings is None
                report.findings += findings or []
            return
        except Died as death:
            report.findings.append(_death_finding(trials[done], death, timeout))
        # The other examples of the same op or graph would most likely each take as long to fail.
        remaining = [trial for trial in trials[done:] if trial.spec is not trials[done].spec]
        report.counts.examples_run += 1
        report.counts.examples_not_run += len(trials) - done - len(remaining) - 1
        trials = remaining


def _death_finding(trial: _Trial, death: Died, timeout: float) -> Diagnostic:
    name, place = trial.spec.name, trial.example.location
    if death.is_timeout:
        message = f"{name}: the example is past the time limit of {timeout:g} seconds"
        return Diagnostic("limit_exceeded", message, place, "make it smaller, or raise --timeout")
    fix = "check the kernel's bounds and its use of memory"
    return Diagnostic("kernel_failed", f"{name}: the example ended its process ({death})", place, fix)


def _tidied(findings: list[Diagnostic], declarations: list[Declaration]) -> list[Diagnostic]:
    """In order and once each, under the paths that the user gave, and without the echoes of a faulty spec."""
    given = {each.file: each.path for each in declarations} if findings else {}
    files = {each.location.file for each in findings if each.location}
    spellings = {file: given.get(real_path(file), file) for file in files}
    faulty = {each.name for each in declarations if each.kind == "spec" and each.name and not each.spec}
    kept: dict[tuple[Any, ...], Diagnostic] = {}
    for finding in findings:
        if finding.code == "unknown_op" and not faulty.isdisjoint(finding.message.split()[-5:]):
            continue
        if place := finding.location:
            place = place._replace(file=spellings[place.file])
        detail = "" if finding.code in ("unreadable_file", "duplicate_op") else finding.message  # These quote paths.
        kept.setdefault((place or (), finding.code, detail), replace(finding, location=place))
    return [kept[key] for key in sorted(kept, key=lambda key: key[0])]
