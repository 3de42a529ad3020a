"""Turns loops in the form that freezing leaves (Enter, Merge, Switch, NextIteration, Exit) back into While nodes."""

from collections import defaultdict

from graphop.frontends.tensorflow.nodes import Body, Node, Tensor, unsupported


def raise_loops(nodes: dict[str, Node]) -> None:
    """A loop's test and body share `nodes` with the graph, and reach back only as far as their parameters."""
    frames: defaultdict[str, list[Node]] = defaultdict(list)
    readers: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in nodes.values():
        if node.op == "Enter":
            frames[str(node.attr("frame_name"))].append(node)
        if node.op in ("Merge", "Switch", "Exit"):
            for tensor in node.inputs[: 2 if node.op == "Merge" else 1]:
                readers[tensor.node, node.op].append(node)
    for frame, enters in frames.items():
        name = frame
        while name in nodes:
            name += "_"
        nodes[name] = _raised(name, enters, nodes, readers)


def _raised(
    name: str, enters: list[Node], nodes: dict[str, Node], readers: defaultdict[tuple[str, str], list[Node]]
) -> Node:
    def producer(tensor: Tensor, op: str) -> Node | None:
        node = nodes.get(tensor.node)
        return node if node and node.op == op and len(node.inputs) == 1 else None

    malformed = unsupported(f"the loop {name!r} is not in the form that tf.while_loop gives")
    parameters, nexts, tests = [], [], set()
    for position, enter in enumerate(enters):
        if len(enter.inputs) != 1:
            raise malformed
        if enter.attr("is_constant", False):
            parameters.append(enter.name)
            nexts.append(Tensor(enter.name))
            continue
        merges = readers[enter.name, "Merge"]
        steps = [step for merge in merges for each in merge.inputs if (step := producer(each, "NextIteration"))]
        if len(merges) != 1 or len(steps) != 1:
            raise malformed
        parameters.append(merges[0].name)
        nexts.append(steps[0].inputs[0])
        if steps[0].controls:  # They belong to the round, so they stay on the path to its result.
            steps[0].op, nexts[-1] = "Identity", Tensor(steps[0].name)
        for switch in readers[merges[0].name, "Switch"]:
            if len(switch.inputs) == 2 and (test := producer(switch.inputs[1], "LoopCond")):
                tests.add(test)
                nodes[switch.name] = Node(switch.name, "IdentityN", [Tensor(merges[0].name)] * 2)
                for leaving in readers[switch.name, "Exit"]:
                    nodes[leaving.name] = Node(leaving.name, "Identity", [Tensor(name, position)])
    if len(tests) != 1:
        raise malformed
    test = tests.pop()
    test.op = "Identity"
    bodies = {"cond": Body(nodes, parameters, [Tensor(test.name)]), "body": Body(nodes, parameters, nexts)}
    controls = [control for enter in enters for control in enter.controls]
    return Node(name, "While", [enter.inputs[0] for enter in enters], controls, {}, bodies)
