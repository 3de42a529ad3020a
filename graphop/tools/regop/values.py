"""Attr kinds and default values, from C++ and back."""

import math
import re
from collections import deque
from typing import Any

from graphop.base import dtypes
from graphop.base.errors import Problem, suggest
from graphop.tools.regop.syntax import Header, Token
from graphop.tools.regop.type_lists import read_dtype

_KINDS = {
    "int": "Int",
    "float": "Float",
    "bool": "Bool",
    "string": "String",
    "dtype": "Type",
    "tensor": "Tensor",
    "bytes": "Bytes",
    "named_attrs": "NamedAttrs",
}
_TYPES = {kind: name for name, kind in _KINDS.items()} | {"AscendString": "string"}
_CONSTANTS: dict[str, Any] = {
    "true": True,
    "false": False,
    "INFINITY": math.inf,
    "NAN": math.nan,
    "UNKNOWN_DIM": -1,
    "UNKNOWN_SHAPE": [-1],
    "UNKNOWN_RANK": [-2],
}
# ge::DataType in the order of its numbers, of which 5 is not used.
DTYPE_NUMBERS = (
    *("float32", "float16", "int8", "int32", "uint8", "", "int16", "uint16", "uint32", "int64", "uint64", "float64"),
    *("bool", "string", "dual_sub_int8", "dual_sub_uint8", "complex64", "complex128", "qint8", "qint16", "qint32"),
    *("quint8", "quint16", "resource", "string_ref", "dual", "variant", "bfloat16", "undefined", "int4", "uint1"),
    *("int2", "uint2", "complex32", "hifloat8", "float8_e5m2", "float8_e4m3fn", "float8_e8m0", "float6_e3m2"),
    *("float6_e2m3", "float4_e2m1", "float4_e1m2", "hifloat4"),
)
_LARGEST_FLOAT = (2 - 2**-23) * 2.0**127
_EMPTY: dict[str, Any] = {"int": 0, "float": 0.0, "bool": False, "string": "", "bytes": ""}
_INTEGER = re.compile(r"(?:(0[0-7]{1,30})|(0|[1-9][0-9]{0,30}|0x[0-9a-f]{1,30}|0b[01]{1,64}))[ul]{0,3}")
_FLOAT = re.compile(r"((?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(?:e[-+]?[0-9]+)?)[fl]?")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))", re.DOTALL)
_LETTER_ESCAPES = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))


def read_kind(header: Header, token: Token) -> str:
    """`ListListInt` is `list[list[int]]`."""
    scalar = re.sub(r"^(List){0,8}", "", token.text)
    if scalar not in _TYPES and token.text.title() in _TYPES:
        header.warn("repaired_typo", f"read {token.text} as {(scalar := token.text.title())}", token)
    if scalar not in _TYPES:
        fix = suggest(token.text, [*_TYPES, *(f"List{kind}" for kind in _TYPES)])
        raise header.problem("bad_type", f"{token.text[:40]!r} is not an attr kind", token, fix)
    depth = (len(token.text) - len(scalar)) // len("List")
    return "list[" * depth + _TYPES[scalar] + "]" * depth


def write_kind(attr_type: str) -> str:
    return "List" * attr_type.count("[") + _KINDS[attr_type.replace("list[", "").rstrip("]")]


def is_exportable(attr_type: str) -> bool:
    """metadef lacks the other lists, and its public headers declare NamedAttrs without defining it."""
    is_plain = attr_type.count("[") < 2 and "named_attrs" not in attr_type and attr_type != "list[bytes]"
    return is_plain or attr_type == "list[list[int]]"


class DefaultReader:
    """Reads one default. Whether the value suits its attr is left to the spec reader."""

    def __init__(self, header: Header, tokens: list[Token]) -> None:
        self.header = header
        self.tokens = deque([*tokens, Token("sign", ")", tokens[-1].offset + len(tokens[-1].text))])
        self.numbered: list[str] = []  # The dtypes that stood for their numbers.

    def read(self, attr_type: str) -> Any:
        value = self.value(attr_type)
        if len(self.tokens) > 1:
            raise self.header.unexpected(self.tokens[0], "the end of the default")
        return value

    def accept(self, *texts: str) -> bool:
        """Passes over these tokens if they come next. The closing parenthesis always stays."""
        found = len(texts) < len(self.tokens) and all(self.tokens[at].text == text for at, text in enumerate(texts))
        for _ in texts if found else ():
            self.tokens.popleft()
        return found

    def value(self, attr_type: str) -> Any:
        is_list = attr_type.startswith("list[")
        self.accept("ge", "::")
        if self.accept("{", "}") or self.accept(write_kind(attr_type), "(", ")"):
            return [] if is_list else _EMPTY.get(attr_type)
        if is_list and self.accept("{"):
            elements = []
            while not self.accept("}"):
                elements.append(self.value(attr_type[5:-1]))
                if not self.accept(",") and self.tokens[0].text != "}":
                    raise self.header.unexpected(self.tokens[0], "a comma or }")
            return elements
        if attr_type == "bytes" and self.tokens[0].text == "{":
            return self.listed_bytes()
        if self.tokens[0].kind == "string":
            return self.string()
        if attr_type == "dtype":
            return self.dtype()
        number = self.product()
        if attr_type == "float" and type(number) is int:
            return float(number)
        if attr_type == "int" and isinstance(number, bool | float) and number % 1 == 0:
            return int(number)
        return bool(number) if attr_type == "bool" and number in (0, 1) else number

    def listed_bytes(self) -> str:
        first = self.tokens[0]
        try:
            return bytes(self.value("list[int]")).decode()
        except (ValueError, TypeError):
            raise self.header.problem("bad_default", "a spec can only hold bytes that are UTF-8", first) from None

    def dtype(self) -> str:
        self.accept("DataType", "::")
        name = read_dtype(self.header, self.tokens[0])
        self.tokens.popleft()
        return name

    def string(self) -> str:
        first, parts = self.tokens[0], []
        try:
            while self.tokens[0].kind == "string":
                literal = re.fullmatch(r'"((?:\\.|[^\\"\ufffd])*+)"', self.tokens.popleft().text, re.DOTALL)
                if not literal:
                    raise ValueError
                parts.append(_ESCAPE.sub(_unescaped, literal[1].encode()))
            return b"".join(parts).decode()
        except (ValueError, KeyError, OverflowError):
            fix = "close its quotes, check its escapes, and save the file as UTF-8"
            raise self.header.problem("bad_default", "cannot read this string", first, fix) from None

    def product(self) -> Any:
        value = self.factor()
        while (sign := self.tokens[0]).text in ("*", "/"):
            self.tokens.popleft()
            right = self.factor()
            if list in (type(value), type(right)) or (sign.text == "/" and not right):
                raise self.header.problem("bad_default", "cannot work this out", sign, "write the value itself")
            if sign.text == "*":
                value *= right
            elif isinstance(value, int) and isinstance(right, int):
                value = abs(value) // abs(right) * (1 if value * right > 0 else -1)  # C++ rounds towards zero.
            else:
                value /= right
            if isinstance(value, int) and value.bit_length() > 64:
                raise self.header.problem("bad_default", "this does not fit 64 bits", sign)
        return value

    def factor(self) -> Any:
        is_negative = self.accept("-")
        self.accept("+")
        self.accept("ge", "::")
        self.accept("DataType", "::")
        token = self.tokens[0]
        text = token.text.lower().replace("'", "")
        if token.text.startswith("DT_") and (name := self.dtype()) in DTYPE_NUMBERS:
            self.numbered.append(dtypes.REG_OP_NAMES[name])
            return -DTYPE_NUMBERS.index(name) if is_negative else DTYPE_NUMBERS.index(name)
        value: Any
        if integer := _INTEGER.fullmatch(text):
            value = int(integer[1], 8) if integer[1] else int(integer[2], 0)
        elif real := _FLOAT.fullmatch(text):
            value = float(real[1])
        elif token.text in _CONSTANTS and not (is_negative and isinstance(_CONSTANTS[token.text], list)):
            value = _CONSTANTS[token.text]
        else:
            fix = "write a number, a string, true, false, a dtype or a list in braces"
            raise self.header.problem("bad_default", f"cannot read {token.text[:40]!r} as a value", token, fix)
        self.tokens.popleft()
        return -value if is_negative else value


def _unescaped(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, letter = escape.groups()
    if letter:
        return b"" if letter == b"\n" else bytes([_LETTER_ESCAPES[letter[0]]])
    if short or long:
        return chr(int(short or long, 16)).encode()
    return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])


def write_default(attr_type: str, value: Any) -> str:
    """Raises a Problem if REG_OP has no way to write the value."""
    if attr_type == "dtype":
        return dtypes.REG_OP_NAMES[value or "undefined"]
    if attr_type == "tensor" and value is None:
        return "Tensor()"
    if attr_type == "tensor" or value is None:
        raise Problem("default_dropped", "REG_OP cannot state this default")
    if attr_type.startswith("list["):
        return "{" + ", ".join(write_default(attr_type[5:-1], element) for element in value) + "}"
    if attr_type == "bytes":
        return write_default("list[int]", value.encode() if isinstance(value, str) else value)
    if attr_type == "float" and _LARGEST_FLOAT < abs(value) < math.inf:
        raise Problem("default_dropped", f"REG_OP's Float cannot hold {value}")
    if attr_type == "string":
        # Octal escapes have a fixed length, and ?? could start a trigraph.
        escaped = re.sub(r'["\\]|(?<=\?)\?', r"\\\g<0>", value)
        return '"' + "".join(map(_printable, escaped)) + '"'
    return str(value).lower().replace("inf", "INFINITY").replace("nan", "NAN")


def _printable(character: str) -> str:
    is_plain = character.isprintable() and character != "\N{REPLACEMENT CHARACTER}"
    return character if is_plain else "".join(f"\\{byte:03o}" for byte in character.encode())
