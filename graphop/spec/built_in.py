"""The specs that come with graphop, each read on first use."""

import importlib
from functools import cache
from pathlib import Path

from graphop.base.errors import Diagnostic, SpecError
from graphop.spec.model import Spec
from graphop.spec.reader import read_specs


@cache
def built_in_files() -> dict[str, Path]:
    [folder] = importlib.import_module("graphop.specs").__path__  # In a checkout, this is the top-level specs/.
    return {file.stem: file for file in sorted(Path(folder).resolve().glob("*/*.yaml"))}


@cache
def built_in_spec(name: str) -> Spec:
    findings: list[Diagnostic] = []
    specs = read_specs(built_in_files()[name], str(built_in_files()[name]), findings)
    if findings:
        raise SpecError(findings)
    return specs[0]
