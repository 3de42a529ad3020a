"""What can be wrong with how a call names its inputs, in Python and in graphs alike."""

from collections.abc import Iterable, Sequence

from graphop.base.errors import Problem, listing, suggest
from graphop.spec.model import Port, Spec
from graphop.spec.seeds import is_integer_pair

# What NumPy and PyTorch call the things that TensorFlow names otherwise.
_SYNONYMS = [
    ("axis", "dimension", "dim", "axes", "perm"),
    ("keep_dims", "keepdims", "keepdim"),
    ("dtype", "output_type", "output_dtype", "out_type", "DstT"),
    ("shape", "size", "dims"),
]
_OTHER_MEANINGS = {"Where": "to choose between two values, as np.where does, use SelectV2"}


def suggest_keyword(name: str, known: Iterable[str]) -> str:
    known = list(known)
    synonyms = (each for group in _SYNONYMS if name in group for each in group if each in known)
    return f"did you mean {meant}?" if (meant := next(synonyms, None)) else suggest(name, known)


def misnamed(spec: Spec, count: int, names: Sequence[str], attr_fix: str = "") -> Problem | None:
    """What is wrong with passing `count` inputs by position and these by name."""
    ports = list(spec.inputs)
    if count > len(ports):
        message = f"{count} inputs were given, but it takes {listing(ports, 'and') or 'none'}"
        fix = f"{listing(spec.attrs, 'and')} go by name" if spec.attrs else ""
        return Problem("too_many_inputs", message, _OTHER_MEANINGS.get(spec.name, fix))
    for name in names:
        if name in ports[:count]:
            return Problem("duplicate_input", f"{name} is given both by position and by name", "remove one")
        if name not in ports:
            attr_fix = attr_fix or f"write {spec.name}({name}=...)(...)"
            fix = f"it is an attr, so {attr_fix}" if name in spec.attrs else suggest_keyword(name, ports)
            return Problem("unknown_input", f"there is no input {name}", fix)
    return None


def missing(port: Port) -> Problem:
    short = "one integer, or " if port.name == "seed" and is_integer_pair(port) else ""
    return Problem("missing_input", f"the input {port.name} is missing", f"give it {short}a value of type {port.type}")
