"""JSON Schema for editors, from the forms that the readers check files against."""

from graphop.frontends.yaml.forms import GRAPH
from graphop.spec.forms import SPEC
from graphop.text.structure import Schema

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def json_schema(kind: str | None = None) -> Schema:
    """For a "spec", for a "graph", or for either."""
    if kind:
        return {"$schema": _DIALECT, "title": f"graphop {kind}"} | {"spec": SPEC, "graph": GRAPH}[kind].schema()
    either = {"if": {"required": ["op"]}, "then": SPEC.schema(), "else": GRAPH.schema()}
    return {"$schema": _DIALECT, "title": "graphop spec or graph"} | either
