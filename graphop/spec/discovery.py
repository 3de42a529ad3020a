"""Tells specs and graphs from each other, and from the other YAML that a folder may hold."""

import re
from pathlib import Path
from typing import Literal

from graphop.base.errors import Diagnostic, Location, Problem
from graphop.spec import forms
from graphop.text.documents import Item, read_documents, read_file, text_lines

Kind = Literal["spec", "graph"]
_OUR_KEY = re.compile(r"""[{\s]?["']?(op|graph|graphop)["']?\s*:""", re.IGNORECASE)


def kind_of(document: Item) -> Kind | None:
    """Generous to one misspelt or missing key, which should be reported rather than passed over."""
    if not isinstance(document.value, dict):
        return None
    keys = {key.lower() for key in document.value}
    has_ports = not keys.isdisjoint(("inputs", "outputs"))
    if "op" in keys:
        return "spec"
    if ("graph" in keys and not isinstance(document.get("graph"), dict)) or ("nodes" in keys and has_ports):
        return "graph"
    unknown = keys.difference(forms.SPEC.fields)
    return "spec" if has_ports and len(unknown) <= 1 and len(keys - unknown) > 1 else None


def our_documents(source: Path | bytes, file: str, findings: list[Diagnostic]) -> list[tuple[Kind, Item]]:
    """The specs and graphs in a file that may be anyone's. Its faults are findings only if it seems to be ours."""
    faults: list[Diagnostic] = []
    try:
        source = read_file(source) if isinstance(source, Path) else source
    except Problem as problem:
        findings.append(problem.diagnostic(Location(file)))
        return []
    kinds = [(kind_of(each), each) for each in read_documents(source, file, faults)]
    # Beside a spec or a graph, any other document is a faulty spec.
    documents = [(kind or "spec", each) for kind, each in kinds] if any(kind for kind, _ in kinds) else []
    if faults and (documents or any(map(_OUR_KEY.match, text_lines(source)))):
        findings += faults
    return documents
