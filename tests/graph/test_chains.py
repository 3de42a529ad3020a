"""Float arithmetic that a region keeps in registers gives the bits of NumPy, op by op."""

import numpy as np
import pytest
from graph_text import build

FORMULAS = [
    "((x * y + 2) * x - y) / 3",
    "y / (1 - (s - x))",
    "(2 / (x + s)) * y",
    "Square(x - y) * s + Square(x)",
    "(x * (s + 1) + y) * (s * s - 3) - x",  # Scalars that are made in the region, in buffers that are reused.
    "(x + y) + (x + y) - (x - y) / (x - y)",
]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_chain_of_any_length(formula, dtype, libraries):
    inputs = f"first: {dtype}[n]\ny: {dtype}[n]\nstart: {dtype}"
    nodes = f"z: {{repeat: 3, carry: {{x: first, s: start}}, next: {{x: '{formula}', s: s / 2}}}}"
    graphs = [build(inputs, nodes, "z.x", library=library) for library in libraries]
    rng = np.random.default_rng(0)
    for n in [*range(1, 40), 127, 128, 129, 255, 1000, 70_001]:
        x, y = rng.normal(size=(2, n)).astype(dtype)
        s = np.array(0.7, dtype)
        found = [array for graph in graphs for array in graph(first=x, y=y, start=s).values()]
        with np.errstate(all="ignore"):
            for _ in range(3):
                x, s = eval(formula, {"x": x, "y": y, "s": s, "Square": np.square}), s / 2
        np.testing.assert_array_equal(found, [x] * len(graphs), strict=True)
