"""Puts nodes in running order, and finds those that depend on each other."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from graphop.base.errors import Diagnostic, Location
from graphop.base.forks import import_module
from graphop.ir.model import Expression, Scope, mentioned, stand_in

if TYPE_CHECKING:
    import networkx as nx


def ordered_scope(nodes: dict[str, Expression], places: Mapping[str, Location], findings: list[Diagnostic]) -> Scope:
    """As near to the given order as the mentions allow, which keeps few values alive and errors in order."""
    mentions = {name: mentioned(node) for name, node in nodes.items()}
    ranks = {name: rank for rank, name in enumerate(nodes)}
    if all(ranks.get(used, -1) < rank for name, rank in ranks.items() for used in mentions[name]):
        return Scope(nodes, mentions)

    nx = import_module("networkx")
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from((used, name) for name in nodes for used in sorted(mentions[name]) if used in nodes)
    try:
        order = nx.lexicographical_topological_sort(graph, key=ranks.__getitem__)
        return Scope({name: nodes[name] for name in order}, mentions)
    except nx.NetworkXUnfeasible:
        return ordered_scope(nodes | _break_cycles(graph, places, findings), places, findings)


def _break_cycles(
    graph: "nx.DiGraph[str]", places: Mapping[str, Location], findings: list[Diagnostic]
) -> dict[str, Expression]:
    """Reports each, and gives stand-ins for its nodes so that the rest can be checked."""
    import networkx as nx

    stand_ins: dict[str, Expression] = {}
    for group in nx.strongly_connected_components(graph):
        if len(group) > 1 or graph.has_edge(*group, *group):
            first = min(group, key=lambda name: (places[name], name))
            path = [start for start, _ in nx.find_cycle(graph.subgraph(group).reverse(), first)]
            shown = " -> ".join([*path[:20], *["..."] * (len(path) > 20), path[0]])
            fix = "use a loop with `carry` to feed a value back"
            findings.append(Diagnostic("cycle", f"these nodes depend on each other: {shown}", places[path[0]], fix))
            stand_ins |= {name: stand_in(places[name]) for name in group}
    return stand_ins
