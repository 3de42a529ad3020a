"""Checks that the ops in some headers import, validate, export and import again unchanged."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from graphop.base.errors import Diagnostic
from graphop.spec.model import Spec
from graphop.spec.reader import read_spec_files
from graphop.tools.regop.export import write_header
from graphop.tools.regop.reader import read_header, read_headers
from graphop.tools.regop.spec_files import apply, changes


def declared(spec: Spec) -> list[tuple[Any, ...]]:
    """All that REG_OP states of an op, docs included."""
    return [
        (spec.name, spec.doc),
        *(("type", each.name, each.dtypes, each.promote) for each in spec.types.values()),
        *(
            (way, each.name, each.variable, each.dtypes, each.optional, each.dynamic, each.doc)
            for way, ports in (("input", spec.inputs), ("output", spec.outputs))
            for each in ports.values()
        ),
        *(("attr", each.name, each.type, each.required, repr(each.default), each.doc) for each in spec.attrs.values()),
        *(("graph", each.name, each.dynamic, each.doc) for each in spec.graphs.values()),
    ]


def round_trip(paths: list[Path], findings: list[Diagnostic]) -> int:
    """Gives the number of ops that came back unchanged."""
    ops = read_headers(paths, findings)
    with tempfile.TemporaryDirectory() as folder:
        apply(changes(ops, paths, Path(folder), findings))
        saved = read_spec_files(Path(folder), findings)
    again = [op.spec for op in read_header(write_header(saved, findings).encode(), "exported.h", findings)]
    changed = set()
    for stage, specs in (("as a spec", saved), ("after export", again)):
        by_name = {spec.name: declared(spec) for spec in specs}
        for name, op in ops.items():
            before, after = declared(op.spec), by_name.get(name, [])
            if before != after:
                differences = [each for each in before + after if (each in before) != (each in after)]
                message = f"{name} is not the same {stage}: {differences or 'its order changed'}"
                findings.append(Diagnostic("round_trip", message, op.spec.location))
                changed.add(name)
    return len(ops) - len(changed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", nargs="+", type=Path, help="headers, or folders of them")
    findings: list[Diagnostic] = []
    unchanged = round_trip(parser.parse_args().headers, findings)
    errors = sum(finding.severity == "error" for finding in findings)
    for finding in findings:
        print(f"{finding.severity}: {finding}", file=sys.stderr)
    print(f"{unchanged} ops came back unchanged, with {errors} errors and {len(findings) - errors} warnings.")
    return 1 if errors or not unchanged else 0


if __name__ == "__main__":
    sys.exit(main())
