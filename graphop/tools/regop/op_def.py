"""Reads the `OpDef` classes that `OP_ADD` registers, as the REG_OP declarations that would say the same.

Their constructors are C++. What is read is the chains of calls on Input, Output and Attr, and the constants that those
name. An op that is put together in any other way is an error rather than a guess.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from graphop.base.errors import Problem
from graphop.tools.regop.constants import Code
from graphop.tools.regop.syntax import Clause, Declaration, Header, Token

_PREFIXES = {"REQUIRED": "", "OPTIONAL": "OPTIONAL_", "DYNAMIC": "DYNAMIC_"}
_ATTR_KINDS = ("Bool", "Float", "Int", "String", "ListBool", "ListFloat", "ListInt", "ListListInt")
_WRITE_IT_OUT = "write it out in the constructor, or declare the op with REG_OP"

Chain = dict[str, list[Token]]  # The arguments of each call in `Input("x").ParamType(...).DataType(...)`.


@dataclass
class _Parameter:
    kind: str  # Input, Output or Attr.
    name: Token
    calls: Chain = field(default_factory=dict)
    overrides: dict[str, Chain] = field(default_factory=dict)  # By the variable that holds a chip's configuration.


def op_def_names(header: Header) -> Iterator[Token]:
    tokens = header.code
    return (
        tokens[at + 2] for at in range(len(tokens) - 2) if (tokens[at].text, tokens[at + 1].text) == ("OP_ADD", "(")
    )


def read_op_def(code: Code, name: Token) -> Declaration:
    """Raises a Problem if the class cannot be read."""
    parameters = _parameters(code, name)
    ports = [each for each in parameters if each.kind != "Attr"]
    clauses = [*_port_clauses(code, ports), *(_attr_clause(code, each) for each in parameters if each.kind == "Attr")]
    return Declaration(name, "", clauses)


def _constructor(code: Code, name: Token) -> range:
    for at in code.places(name.text):
        if code.text(at + 1) == "(" and code.matches(after := code.closing(at + 1) + 1, ":", "OpDef", "("):
            start = code.closing(after + 2) + 1
            if code.text(start) == "{":
                return range(start, code.closing(start))
    fix = f"define `{name.text}(const char* name) : OpDef(name)` in this file"
    raise code.header.problem("header_syntax", f"cannot find the constructor of {name.text}", name, fix)


def _parameters(code: Code, op: Token) -> list[_Parameter]:
    body, is_alone = _constructor(code, op), len(code.places("OP_ADD")) == 1
    own: dict[tuple[str, str], _Parameter] = {}
    overrides = []
    for at in sorted(at for kind in ("Input", "Output", "Attr") for at in code.places(kind)):
        if code.text(at + 1) != "(" or not (at in body or is_alone):
            continue
        kind, calls = code.text(at), _chain(code, at)
        receiver = code.text(at - 2) if code.text(at - 1) == "." else ""
        if receiver and not any(code.matches(place - 2, "OpDef", "&") for place in code.places(receiver)):
            overrides.append((kind, receiver, calls))
        elif at not in body:
            message = f"{op.text} gets an {kind.lower()} outside its constructor"
            raise code.header.problem("header_syntax", message, code.tokens[at], _WRITE_IT_OUT)
        else:
            for name in _names(code, calls[kind], code.tokens[at]):
                own.setdefault((kind, name.text), _Parameter(kind, name)).calls.update(calls)
    for kind, receiver, calls in overrides:
        for name in _names(code, calls[kind], op):
            own.setdefault((kind, name.text), _Parameter(kind, name, calls)).overrides[receiver] = calls
    if not own:
        message = f"the constructor of {op.text} declares no input, output or attr"
        raise code.header.problem("header_syntax", message, op, _WRITE_IT_OUT)
    return list(own.values())


def _chain(code: Code, at: int) -> Chain:
    calls = {}
    while True:
        end = code.closing(at + 1)
        calls[code.text(at)] = code.tokens[at + 2 : end]
        if code.text(end + 1) != "." or code.text(end + 3) != "(":
            return calls
        at = end + 2


def _names(code: Code, argument: list[Token], place: Token) -> list[Token]:
    """One, or several if the argument is the variable of a loop over a list of them."""
    strings = [token for token in code.expanded(argument) if token.text not in "{,}"]
    if not strings or any(token.kind != "string" for token in strings):
        raise code.header.problem("header_syntax", "cannot tell this name", (*argument, place)[0], _WRITE_IT_OUT)
    return [_word(token.text[1:-1], token) for token in strings]


def _word(text: str, place: Token) -> Token:
    return Token("word" if text.isidentifier() else "sign", text, place.offset)


def _clause(macro: str, name: Token, *arguments: list[Token]) -> Clause:
    return Clause(_word(macro, name), [name, *(token for each in arguments for token in (_word(",", name), *each))])


def _option(parameter: _Parameter, call: str) -> str:
    return parameter.calls[call][-1].text if parameter.calls.get(call) else "REQUIRED"


def _attr_clause(code: Code, attr: _Parameter) -> Clause:
    kind = next((kind for kind in _ATTR_KINDS if kind in attr.calls), None)
    if kind is None:
        raise code.header.problem("bad_type", f"the attr {attr.name.text} has no type", attr.name, "add .Int() or so")
    if _option(attr, "AttrType") == "REQUIRED":
        return _clause("REQUIRED_ATTR", attr.name, [_word(kind, attr.name)])
    default = code.expanded(attr.calls[kind]) or [_word(sign, attr.name) for sign in "{}"]
    return _clause("ATTR", attr.name, [_word(kind, attr.name)], default)


def _port_clauses(code: Code, ports: list[_Parameter]) -> Iterator[Clause]:
    """The ports' DataType lists are columns of a table of what runs, so ports with equal columns share their dtype."""
    chips = ["", *dict.fromkeys(chip for port in ports for chip in port.overrides)]
    keys, allowed = [], {}
    for port in ports:
        columns = [_column(code, port, chip, ports) for chip in chips]
        is_exact = all(is_column for _, is_column in columns)
        keys.append(repr([[token.text for token in each] for each, _ in columns]) if is_exact else str(id(port)))
        allowed[keys[-1]] = list({token.text: token for each, _ in columns for token in each}.values())
    shared = [key for key, found in allowed.items() if keys.count(key) > 1 and len(found) > 1]
    taken = {port.name.text for port in ports}
    free = [name for number in range(len(ports) * 2) if (name := f"T{number or ''}") not in taken]
    variables = dict(zip(shared, free, strict=False))
    for port, key in zip(ports, keys, strict=True):
        option = _option(port, "ParamType")
        if option not in _PREFIXES:
            raise code.header.problem("header_syntax", f"a spec has no {option[:40]} ports", port.name)
        prefix = "" if (port.kind, option) == ("Output", "OPTIONAL") else _PREFIXES[option]  # As in its REG_OP.
        tie = [Token("string", f'"{variables[key]}"', port.name.offset)] if key in variables else []
        yield _clause(prefix + port.kind.upper(), port.name, tie or _separated(allowed[key]))
    for key, name in variables.items():
        yield _clause("DATATYPE", _word(name, allowed[key][0]), _separated(allowed[key]))


def _separated(words: list[Token]) -> list[Token]:
    return [token for word in words for token in (word, _word(",", word))]


def _column(code: Code, port: _Parameter, chip: str, ports: list[_Parameter]) -> tuple[list[Token], bool]:
    """The port's dtypes on a chip, and whether they are a column rather than a set."""
    for calls in (port.overrides.get(chip, {}), port.calls):
        for call in ("DataType", "DataTypeList"):
            if call in calls:
                found, is_listed = code.dtypes(calls[call])
                if not found:
                    raise _unknown_dtypes(code, port)
                return found, is_listed and call == "DataType"
    leader = port.calls.get("Follow", [])
    others = [each for each in ports if each is not port]
    for other in others:
        if leader and leader[0].text == f'"{other.name.text}"' and other.kind == "Input":
            return _column(code, other, chip, others)
    raise _unknown_dtypes(code, port)


def _unknown_dtypes(code: Code, port: _Parameter) -> Problem:
    return code.header.problem("bad_type", f"cannot tell the dtypes of {port.name.text}", port.name, _WRITE_IT_OUT)
