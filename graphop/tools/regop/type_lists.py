"""Reads a type argument such as `TensorType({DT_FLOAT, DT_INT32})`, and repairs its obvious typos."""

import re
from functools import lru_cache
from itertools import pairwise

from graphop.base import dtypes
from graphop.base.errors import suggest
from graphop.tools.regop.syntax import Header, Token

_WORDS = dtypes.SPELLINGS | {family: family for family in dtypes.FAMILIES}
_TARGETS = (*dtypes.REG_OP_NAMES.values(), *dtypes.FAMILIES)
_SCAFFOLDING = {"ge", "TensorType", "ListTensorType", "::", "(", ")", "{", "}", ","}
_MISTYPED_SIGNS = {":": "::", ".": ",", "\N{FULLWIDTH COMMA}": ","}
# Other libraries' names, and attr kinds put where a port's type belongs.
_BORROWED = {"DT_HALF": "DT_FLOAT16", "DT_FP16": "DT_FLOAT16", "DT_FP32": "DT_FLOAT", "DT_FP64": "DT_DOUBLE"}
_BORROWED |= dict.fromkeys(("DT_FP8_E4M3FN", "DT_FLOAT8_E4M3", "DT_FLOAT8_E4M3_FN"), "DT_FLOAT8_E4M3FN")
_BORROWED |= {"DT_FP8_E5M2": "DT_FLOAT8_E5M2", "Int": "DT_INT64", "ListInt": "DT_INT64"}
# DT_UINT4 is one letter from DT_INT4, but it is a dtype that we lack rather than a slip.
_WELL_FORMED = re.compile(r"DT_([A-Z]*(INT|FLOAT)|COMPLEX|BF)\d*(_\w+)?")


def read_types(header: Header, tokens: list[Token]) -> list[str]:
    """Its dtypes and families. The macros never compile this argument, so real headers bracket it in every way."""
    words = []
    for token in tokens:
        if token.text in _SCAFFOLDING:
            continue
        if token.text in _MISTYPED_SIGNS or _is_one_letter_off(token.text.upper(), "TENSORTYPE"):
            meant = _MISTYPED_SIGNS.get(token.text, "TensorType")
            header.warn("repaired_typo", f"read {token.text!r} as {meant!r}", token)
        else:
            words.append(read_dtype(header, token))
    if not words:
        raise header.problem("bad_type", "this type has no dtypes", tokens[0], "list some, as in {DT_FLOAT}")
    for before, token in pairwise(tokens):
        if before.kind == token.kind == "word":
            header.warn("repaired_typo", f"assumed a comma before {token.text}", token)
    if sum((token.text == "{") - (token.text == "}") for token in tokens):
        header.warn("repaired_typo", "ignored a brace that has no partner", tokens[0])
    return list(dict.fromkeys(words))


def read_dtype(header: Header, token: Token) -> str:
    """The dtype or family, as a spec spells it."""
    if token.text in _WORDS:
        return _WORDS[token.text]
    if token.kind != "word":
        raise header.unexpected(token, "a dtype or a family")
    meant, fix = _meant_by(token.text[:40])
    if not meant:
        raise header.problem("unknown_dtype", f"{token.text[:40]} is not a dtype or a family", token, fix)
    header.warn("repaired_typo", f"read {token.text} as {meant}", token)
    return _WORDS[meant]


@lru_cache(maxsize=256)
def _meant_by(word: str) -> tuple[str, str]:
    """The one name that differs in case, in its DT_ or by one letter, or else advice."""
    if word in _BORROWED:
        return _BORROWED[word], ""
    upper = word.upper()
    close = [name for name in _TARGETS if name.upper() in (upper, f"DT_{upper}")]
    if not close and len(word) > 5 and not _WELL_FORMED.fullmatch(upper):
        close = [name for name in _TARGETS if _is_one_letter_off(upper, name.upper())]
    return (close[0], "") if len(close) == 1 else ("", suggest(word, close or _TARGETS))


def _is_one_letter_off(word: str, name: str) -> bool:
    """One letter added, dropped or changed, or two swapped. A digit never counts, since it sets the width."""
    if abs(len(word) - len(name)) > 1 or re.findall(r"\d", word) != re.findall(r"\d", name):
        return False
    start = next((index for index, pair in enumerate(zip(word, name, strict=False)) if pair[0] != pair[1]), None)
    if start is None:
        return True
    word, name = word[start:], name[start:]
    return word[1:] in (name, name[1:]) or word == name[1:] or word[1::-1] + word[2:] == name
