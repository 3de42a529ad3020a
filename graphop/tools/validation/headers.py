"""Checks imported specs against the headers that they came from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from graphop.base.errors import Diagnostic, Location, Problem
from graphop.spec.model import Spec
from graphop.text.documents import read_file
from graphop.tools.regop.reader import Imported, read_header
from graphop.tools.regop.spec_files import stale
from graphop.tools.regop.stamps import is_current
from graphop.tools.validation.declarations import Declaration

_MADE_BY_HAND = ("narrower_shape", "new_condition", "removed_choice", "changed_state")


class Headers:
    """Reads each header once. Specs may be shipped without theirs, so one that is absent is no fault."""

    def __init__(self) -> None:
        self._read: dict[Path, tuple[dict[str, Imported], list[Diagnostic]]] = {}

    def _ops_and_errors(self, header: Path) -> tuple[dict[str, Imported], list[Diagnostic]]:
        if header not in self._read:
            faults: list[Diagnostic] = []
            try:
                ops = read_header(read_file(header), str(header), faults)
            except Problem as problem:
                ops, faults = [], [problem.diagnostic(Location(str(header)))]
            errors = [each for each in faults if each.severity == "error"]
            self._read[header] = {op.spec.name: op for op in reversed(ops)}, errors
        return self._read[header]

    def source_of(self, declaration: Declaration) -> Imported | None:
        header = declaration.header
        return self._ops_and_errors(header)[0].get(declaration.name) if header and header.is_file() else None

    def stale_specs(self, declarations: Iterable[Declaration]) -> Iterator[Diagnostic]:
        for each in declarations:
            if not (each.stamp and each.spec and each.header and each.header.is_file()):
                continue
            if (op := self.source_of(each)) is None:
                gone = stale(f"{each.name} is no longer in {each.header}", each.spec.location)
                yield from self._ops_and_errors(each.header)[1] or [gone]
            elif not is_current(each.stamp, op.document):
                yield stale(f"{each.name} has changed since {each.path} was imported", op.spec.location)

    def at_source(self, finding: Diagnostic, declaration: Declaration) -> Diagnostic:
        """Points a breaking change to the header's line, where it has to be undone."""
        op = self.source_of(declaration)
        if op is None or declaration.spec is None or finding.code in _MADE_BY_HAND:
            return finding
        in_spec = _places(declaration.spec)
        place = next((at for key, at in _places(op.spec).items() if in_spec.get(key) == finding.location), None)
        return replace(finding, location=place, fix=f"{finding.fix} in {declaration.path}") if place else finding


def _places(spec: Spec) -> dict[tuple[str, str], Location]:
    sections = ("types", "inputs", "attrs", "outputs", "graphs")
    entries = {(key, name): entry.location for key in sections for name, entry in getattr(spec, key).items()}
    return {("", ""): spec.location, **entries}
