"""Checks files and folders of specs and graphs, and gathers every finding."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from graphop.api.graph import Graph, load
from graphop.api.library import Library, is_built_in
from graphop.base import limits
from graphop.base.errors import Diagnostic, FileError, GraphopError, Location
from graphop.base.files import real_path
from graphop.base.forks import collector_paused
from graphop.ir.catalog import namespace_of
from graphop.runtime.runners import body_findings
from graphop.spec.model import Spec, python_name
from graphop.text.documents import read_documents, yaml_files
from graphop.tools.kernel_modules import assemble_library, source_of
from graphop.tools.trials import Subject, Trial, run_trials
from graphop.tools.validation.declarations import Declaration, declarations_in
from graphop.tools.validation.examples import run_example
from graphop.tools.validation.headers import Headers
from graphop.tools.validation.history import changes_since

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


def validate(
    paths: Sequence[Path],
    *,
    specs: Sequence[str] = (),
    kernels: Sequence[str] = (),
    against: str | None = None,
    timeout: float = limits.EXAMPLE_SECONDS,
) -> Report:
    """Graphs may use the specs among the paths and those in `specs`, whose kernels are in the modules `kernels`."""
    report, specs = Report(), list(specs)
    paths = [file for path in paths for file in _files_of(path, specs)]
    with collector_paused():
        declarations = list(_read(paths, report))
        headers = Headers()
        report.findings += headers.stale_specs(declarations)
        if against is not None:
            report.findings += changes_since(against, paths, declarations, headers)
    own = [each.spec for each in declarations if each.kind == "spec" and each.spec]
    graphs = list(dict.fromkeys(each.path for each in declarations if each.kind == "graph"))
    plan = partial(_trials, own, graphs, specs, kernels)
    if kernels or graphs or specs or any(spec.examples for spec in own):
        outcome = run_trials(plan, timeout, "example")
        report.findings += outcome.findings
        report.counts.examples_run, report.counts.examples_not_run = outcome.run, outcome.not_run
    else:
        plan(report.findings)  # No code will run, so a child process would only cost time.
    report.findings = _tidied(report.findings, declarations)
    return report


def _files_of(path: Path, specs: list[str]) -> list[Path]:
    """The path, or if it names a pack, that pack's files. The pack then joins `specs`."""
    with redirect_stdout(sys.stderr):
        source = source_of(str(path))
    if not isinstance(source, Library):
        return [path]
    specs.append(str(path))
    return [Path(file) for file in dict.fromkeys(spec.location.file for spec in source.specs.own.values())]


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


def _trials(
    own: list[Spec], graphs: list[str], specs: Sequence[str], kernels: Sequence[str], findings: list[Diagnostic]
) -> list[Trial]:
    library = assemble_library(specs, kernels, findings, own)
    renamed = {spec.location.resolved(): spec for name, spec in library.specs.own.items() if namespace_of(name)}
    own = [renamed.get(spec.location.resolved(), spec) for spec in own] if renamed else own
    findings += (finding for spec in own for finding in body_findings(spec, library))
    runners = [(spec, partial(_call_op, library, spec)) for spec in own]
    for path in graphs:
        try:
            with warnings.catch_warnings(action="ignore"):  # They become findings.
                graph = load(path, library=library)
        except FileError as error:
            findings += error.diagnostics
        else:
            findings += graph.warnings
            runners.append((graph.spec, partial(_run_graph, graph)))
    return [
        Trial(Subject(spec.name, spec.location), example.location, partial(run_example, spec, example, runner))
        for spec, runner in runners
        for example in spec.examples
    ]


def _call_op(library: Library, spec: Spec, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    # Any other spec of a built-in's name is among the library's own, and so gets no built-in kernel.
    own = library.specs.own.get(spec.name)
    if not (is_built_in(spec) if own is None else own is spec) or not (spec.body or library.kernel_of(spec.name)):
        raise GraphopError("the op has no kernel", "no_kernel")
    op = library.op_class(spec.name)(**{python_name(name): value for name, value in attrs.items()})
    results = op(**inputs)
    return dict(zip(spec.outputs, [results] if len(spec.outputs) == 1 else results, strict=True))


def _run_graph(graph: Graph, inputs: dict[str, Any], _: dict[str, Any]) -> dict[str, Any]:
    graph.reset()
    return graph.run(inputs)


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
