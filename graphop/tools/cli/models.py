"""`graphop import` of a TensorFlow or tfjs graph."""

import argparse
import sys
import warnings
from pathlib import Path

from graphop.api.tensorflow import from_tensorflow
from graphop.base.errors import listing
from graphop.text.documents import YAML_SUFFIXES
from graphop.tools.cli.formats import counted, printable

_SUFFIXES = (".pb", ".pbtxt", ".graphdef", ".json")


def is_model(path: Path) -> bool:
    """A SavedModel counts, so that its error says what to do with it."""
    return (path / "saved_model.pb").exists() if path.is_dir() else path.suffix.lower() in _SUFFIXES


def import_model(arguments: argparse.Namespace) -> int:
    if len(arguments.sources) > 1:
        arguments.refuse("import one model at a time")
    if given := [f"--{option}" for option in ("bind", "check", "force") if getattr(arguments, option)]:
        arguments.refuse(f"only headers take {listing(given)}")
    if arguments.output.suffix.lower() not in YAML_SUFFIXES:
        arguments.refuse(f"for a model, -o takes a .yaml file, not {printable(str(arguments.output))}")
    outputs = arguments.outputs and [name.strip() for each in arguments.outputs for name in each.split(",")]
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        graph = from_tensorflow(arguments.sources[0], outputs)
    for warning in caught:
        print(printable(f"warning: {warning.message}"), file=sys.stderr)
    graph.save(arguments.output)
    ports = {"input": graph.spec.inputs, "output": graph.spec.outputs}
    named = [counted(len(names), kind) + f" ({listing(names, 'and')})" * bool(names) for kind, names in ports.items()]
    print(printable(f"Wrote {arguments.output}, with {listing(named, 'and')}."))
    if graph.spec.doc:
        print(printable(graph.spec.doc.strip()))
    return 0
