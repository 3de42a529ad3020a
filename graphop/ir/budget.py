"""The one count of a graph's size, which bounds the time that it takes to read and to plan."""

from graphop.base import limits
from graphop.base.errors import Diagnostic, Location


class TooLarge(Exception):
    """Unlike a Problem, it ends the work: going on to find more faults is what must not happen."""

    def __init__(self, location: Location | None) -> None:
        self.location = location

    def diagnostic(self, location: Location | None, subject: str = "") -> Diagnostic:
        problem = limits.exceeded("with its subgraphs, the graph", limits.GRAPH_NODES, "nodes")
        return problem.diagnostic(self.location or location, subject)


class NodeBudget:
    """In nodes, with subgraphs expanded. Other work counts at about what it costs beside a node."""

    def __init__(self) -> None:
        self.spent = 0.0

    def spend(self, nodes: float, location: Location | None) -> None:
        self.spent += nodes
        if self.spent > limits.GRAPH_NODES:
            raise TooLarge(location)
