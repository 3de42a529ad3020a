"""Gives seed ports what they take: a pair of signed words, derived from the graph's seed if a call leaves it out."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.forks import import_module
from graphop.compiler.builder import Builder
from graphop.compiler.nodes import Block, Loop, OpNode, Origin
from graphop.spec import symbols
from graphop.spec.model import Port, Spec
from graphop.spec.seeds import SIGNED_TWINS, is_integer_pair
from graphop.spec.symbols import Scalar, Value


def normalized_seed(builder: Builder, port: Port, seed: Value, origin: Origin) -> Value:
    """As `as_seed`, for a value that may be known only in the run."""
    if not seed.dtype or dtypes.KINDS.get(seed.dtype) != "int":
        return seed
    is_retyped = seed.dtype not in port.dtypes and not set(port.dtypes).isdisjoint(dtypes.SIGNED)
    if seed.shape != () and not is_retyped:
        return seed
    if seed.shape not in ((), (2,)):
        if seed.dtype not in dtypes.UNSIGNED:
            return seed
        signed = Value(SIGNED_TWINS.get(seed.dtype, "int32"), seed.shape)
        builder.add_python(origin, [builder.as_tensor(seed, None, origin)], [signed], _as_signed)
        builder.sources[signed] = seed
        return signed
    words: list[Scalar] = [seed.element(0), seed.element(1) if seed.shape else 0]
    dtype = seed.dtype
    if is_retyped and dtype in SIGNED_TWINS:
        span, dtype = dtypes.largest_integer(dtype) + 1, SIGNED_TWINS[dtype]
        words = [
            symbols.apply("-", symbols.apply("%", symbols.apply("+", each, span // 2), span), span // 2)
            for each in words
        ]
    pair = Value(dtype if dtype in ("int64", "uint64") else "int32", (2,), None, tuple(words), True)
    if seed.shape:
        builder.sources[pair] = seed
    return pair


def seed_inputs(spec: Spec, inputs: Mapping[str, Value], builder: Builder) -> list[str]:
    """A graph's integer pairs that reach a seed port, and so may be given as one integer."""
    pairs = [name for name, port in spec.inputs.items() if is_integer_pair(port)]
    if set(pairs) <= {"seed"}:
        return pairs
    reached: set[Value] = set()
    _trace_seeds(builder.block, reached)
    return [name for name in pairs if inputs[name] in reached]


def _trace_seeds(block: Block, reached: set[Value]) -> None:
    """Adds the values that the block's seeds are computed from."""
    for node in reversed(block.nodes):
        if isinstance(node, Loop):
            _trace_seeds(node.body, reached)
            carries = zip(node.inputs, node.body.parameters[1:], node.outputs, strict=False)
            reached.update(first for first, *others in carries if first and not reached.isdisjoint(others))
        elif not reached.isdisjoint(node.outputs):
            reached.update(node.reads())
        elif node.blocks:
            for inner in node.blocks:
                _trace_seeds(inner, reached)
        elif isinstance(node, OpNode):
            reached.update(each for port, each in zip(node.ports, node.inputs, strict=False) if each and port == "seed")


def _as_signed(array: Array) -> list[Array]:
    return [array.astype(SIGNED_TWINS.get(dtypes.name_of(array.dtype), "int32"))]


def salt_of(call_id: str) -> Array:
    """What is folded into a graph's seed for one call, whose id is as in "walk.drawn#0"."""
    digest = import_module("hashlib").blake2b(call_id.encode(), digest_size=8).digest()
    return np.array(int.from_bytes(digest, "little", signed=True), np.int64)


def derived_seed(
    builder: Builder,
    fold_in: Callable[[Value, Value], Value],
    port: Port,
    seed: Value,
    call_id: str,
    indices: Sequence[Value],
    origin: Origin,
) -> Value:
    """The rounds are folded in last, so that the rest can be hoisted out of the loops."""
    salt = Value.of(salt_of(call_id), "int64")
    # To the check for reused seeds it is no number, which an index or an input could equal.
    builder.sources[salt] = builder.salts.setdefault(call_id, Value(None, None))
    seed = fold_in(seed, salt)
    for index in indices:
        seed = fold_in(seed, builder.as_tensor(index, "int64", origin))
    if "int64" in port.dtypes and is_integer_pair(port):
        return seed
    # A subgraph or a user's op may declare a narrower seed.
    dtype = "int64" if "int64" in port.dtypes else "int32"
    seed = fold_in(seed, Value.of(np.zeros((), dtype), dtype))
    words = tuple(map(seed.element, range(2 if is_integer_pair(port) else 1)))
    if dtype not in port.dtypes:
        words = tuple(symbols.apply("%", word, dtypes.largest_integer(port.dtypes[0]) + 1) for word in words)
    narrow = Value(dtype, (2,) if len(words) == 2 else (), None, words, True)
    if narrow.shape:
        builder.sources[narrow] = seed
    return narrow
