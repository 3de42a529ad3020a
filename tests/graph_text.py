"""Short ways for tests to write graphs."""

import pytest

import graphop


def text(inputs="", nodes="", outputs="y", extra=""):
    """Each part is YAML lines, without the indentation of its section."""
    sections = {"inputs": inputs, "nodes": nodes, "outputs": outputs if ":" in outputs else f"[{outputs}]"}
    lines = [f"{key}:\n  " + body.strip("\n").replace("\n", "\n  ") for key, body in sections.items() if body]
    return "\n".join(["graph: test", *lines, extra])


def build(*parts, optimize=True, library=None, folder=None, **named):
    return graphop.loads(text(*parts, **named), optimize=optimize, library=library, folder=folder)


def load_error(*parts, **named):
    with pytest.raises(graphop.GraphError) as caught:
        build(*parts, **named)
    return caught.value


def run_error(graph, **feeds):
    with pytest.raises(graphop.InputError) as caught:
        graph.run(feeds)
    return caught.value


def assert_is(array, dtype, values):
    assert (array.dtype.name, array.tolist()) == (dtype, values)
