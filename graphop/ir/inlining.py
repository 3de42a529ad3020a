"""Makes a recorded graph read as a person would write it, with temporaries nested in their readers."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, count
from typing import Any

from graphop.ir.model import Call, Constant, Definition, Expression, Name, Pick, Repeat, Scope, mentioned, operands
from graphop.ir.recorder import valid_name

_MOST_TERMS = 14  # About a line.


def inline_temporaries(definition: Definition, names: Mapping[str, str]) -> Definition:
    """`names` has a name for each node to keep. Any other that is read just once moves into its reader."""
    scope, outputs = _Inliner(names, definition.spec.inputs).scope(definition.scope, definition.outputs)
    return replace(definition, scope=scope, outputs=outputs)


def _uses(expressions: Iterable[Expression]) -> Counter[str]:
    """A name that a loop's body reads counts twice, as it must stay outside."""
    counts = Counter[str]()
    for expression in expressions:
        if isinstance(expression, Name):
            counts[expression.name] += 1
        elif isinstance(expression, Repeat):
            inside = expression._replace(rounds=_NOTHING, carry=dict.fromkeys(expression.carry, _NOTHING))
            counts.update(2 * list(mentioned(inside)))
        counts += _uses(operands(expression))
    return counts


def _terms(expression: Expression) -> int:
    return 1 + sum(map(_terms, operands(expression)))


_NOTHING: Any = Name("", None)  # type: ignore[arg-type]


class _Inliner:
    def __init__(self, names: Mapping[str, str], inputs: Iterable[str]) -> None:
        self.names, self.taken = names, {"seed", "_", *inputs}
        self.inlined: dict[str, Expression] = {}
        self.renamed: dict[str, str] = {}
        self.loops: set[str] = set()

    def rename(self, old: str) -> str:
        """The names that remain are numbered afresh."""
        stem = valid_name(self.names.get(old) or re.sub(r"_\d+$", "", old))
        choices = chain([stem], (f"{stem}_{number}" for number in count(2)))
        new = self.renamed[old] = next(each for each in choices if each not in self.taken)
        self.taken.add(new)
        return new

    def rekeyed(self, parts: Mapping[str, Expression]) -> dict[str, Expression]:
        return {self.renamed.get(key) or self.rename(key): part for key, part in parts.items()}

    def scope(self, scope: Scope, ends: Any, fixed: Iterable[str] = ()) -> tuple[Scope, Any]:
        """`ends` holds the expressions that read the scope afterwards. Nodes that they do not need are dropped."""
        read = [*_within(ends)]
        needed = scope.needed_for(mentioned(*read))
        live = {name: node for name, node in scope.nodes.items() if name in needed}
        uses, nodes = _uses([*live.values(), *read]) + Counter(fixed), {}
        for name, node in live.items():
            node = self.rewrite(node)
            # A sampler's name fixes its seed, and an op with several outputs reads best under a name.
            stands_alone = isinstance(node, Repeat) or (
                isinstance(node, Call) and (node.derives_seed or len(node.spec.outputs) > 1)
            )
            if uses[name] == 1 and name not in self.names and not stands_alone and _terms(node) <= _MOST_TERMS:
                self.inlined[name] = node
            else:
                nodes[self.rename(name)] = node
                self.loops.update([name] if isinstance(node, Repeat) else [])
        return Scope(nodes, {name: mentioned(node) for name, node in nodes.items()}), self.rewrite(ends)

    def rewrite(self, part: Any) -> Any:
        match part:
            case Name(name):
                return self.inlined.get(name) or part._replace(name=self.renamed.get(name, name))
            case Pick(Name(name) as loop, output) if name in self.loops:
                return part._replace(operand=self.rewrite(loop), output=self.renamed[output])
            case Call(target=Definition()):
                part = part._replace(name=self.rename(part.name))
            case Constant():
                return part
            case Repeat(until=until):
                # In `until` a carry's name means its next value, so nothing may move there.
                fixed = mentioned(until) if until else ()
                rounds, carry = self.rewrite([part.rounds, part.carry])
                counter, carry = part.counter and self.rename(part.counter), self.rekeyed(carry)
                body, (following, collect, until) = self.scope(part.body, [part.next, part.collect, until], fixed)
                following, collect = self.rekeyed(following), self.rekeyed(collect)
                return Repeat(rounds, counter, carry, body, following, collect, until, part.location, part.same_seed)
            case list():
                return list(map(self.rewrite, part))
            case dict():
                return {key: self.rewrite(each) for key, each in part.items()}
            case slice():
                return slice(*self.rewrite([part.start, part.stop, part.step]))
        return type(part)(*map(self.rewrite, part)) if isinstance(part, Expression) else part


def _within(ends: Any) -> Iterable[Expression]:
    if isinstance(ends, dict | list):
        return [each for part in (ends.values() if isinstance(ends, dict) else ends) for each in _within(part)]
    return [] if ends is None else [ends]
