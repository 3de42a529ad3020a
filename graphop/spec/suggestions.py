"""Guesses which op an unknown name stands for. A wrong guess is worse than none."""

from collections.abc import Iterable

from graphop.base.errors import suggest

_LEAST_LIKENESS = 0.75
LIBRARIES = ("np", "numpy", "jnp", "tf", "torch", "math", "graphop")
# NumPy's and Python's names, where they are not just an op's name in lower case.
_OPS_BY_HABIT = {
    "where": "SelectV2",
    "arange": "Range",
    "astype": "Cast",
    "concatenate": "ConcatV2",
    "stack": "Pack",
    "take": "GatherV2",
    "full": "Fill",
    "zeros": "Fill",
    "ones": "Fill",
    "nonzero": "Where",
    "multiply": "Mul",
    "subtract": "Sub",
    "divide": "RealDiv",
    "div": "RealDiv",
    "mod": "FloorMod",
    "power": "Pow",
    "clip": "ClipByValue",
    "flip": "ReverseV2",
    "average": "Mean",
    "searchsorted": "LowerBound",
}
_SYNTAX_BY_HABIT = {"len": "x.shape[0]", "dot": "a @ b", "matmul": "a @ b"}


def suggest_op(name: str, known: Iterable[str]) -> str:
    from difflib import SequenceMatcher

    namespace, _, bare = name.rpartition(".")
    word = (bare if namespace.partition(".")[0] in LIBRARIES else name).lower().replace("_", "")
    if word in _SYNTAX_BY_HABIT and bare.islower():
        return f"write {_SYNTAX_BY_HABIT[word]}"
    ops = {each.lower().replace("_", ""): each for each in known}
    habit = _OPS_BY_HABIT.get(word, "").lower()
    if meant := next((ops[each] for each in (habit, word, f"{word}v2") if each in ops), None):
        return f"did you mean {meant}?"
    close = suggest(word, ops).removeprefix("did you mean ").removesuffix("?")
    is_alike = close in ops and SequenceMatcher(None, word[:100], close).ratio() >= _LEAST_LIKENESS
    return f"did you mean {ops[close]}?" if is_alike else ""
