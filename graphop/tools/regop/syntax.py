"""Finds the REG_OP declarations in a C++ header, and splits each into clauses and their arguments."""

import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from graphop.base import limits
from graphop.base.errors import Diagnostic, Location, Problem
from graphop.base.forks import cached_property
from graphop.text.documents import odd_character

# Every branch succeeds once it has begun, even on an unfinished comment or string, which keeps the time linear.
_TOKEN = re.compile(
    r"""(?:\s|\\[ \t]*+\n)*+(?:
      (?P<word>[^\W\d]\w*+)
    | (?P<comment>/\*.*?(?:\*/|\Z) | //(?:\\\n|[^\n])*+)
    | (?P<number>\.?\d(?:[eE][-+]|[\w.'])*+)
    | (?P<string>"(?:\\.|[^"\\\n])*+"?)
    | (?P<character>'\\?.')
    | (?P<directive>\#(?:\\\n|"[^"\n]*+"?|/(?![*/])|[^\n/])*+)
    | (?P<sign>::|.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_DOC_COMMENT = re.compile(r"/\*[*!]|//[/!]|.*?[@\\]brief", re.DOTALL)
_FILE_COMMENT = re.compile(r"[@\\]file\b|^\W*Copyright\b")
_DIRECTIVE = re.compile(r"#\s*(\w*)\s*(\w*)")
END = "OP_END_FACTORY_REG"
_ENDS = {"REG_OP": END, "REG_CUST_OP": f"CUST_{END}"}  # By the macro that begins a declaration.
_CLAUSE = re.compile(r"((OPTIONAL|DYNAMIC|REQUIRED)_)?(INPUT|OUTPUT|ATTR)|\w*END_FACTORY_REG")
_MENTION = re.compile(r"REG_OP|REG_CUST_OP|FACTORY_REG|OP_ADD\b|INPUT\s*\(|OUTPUT\s*\(|ATTR\s*\(")
_OLD_END = "OP_END"
_MACRO_TOKENS = 200


class Token(NamedTuple):
    kind: str  # A group of _TOKEN.
    text: str
    offset: int


class Clause(NamedTuple):
    """`.MACRO(arguments)`. Only parentheses are matched, since the macros never compile their types."""

    macro: Token
    tokens: list[Token]


@dataclass
class Declaration:
    name: Token
    comment: str
    clauses: list[Clause]


class Header:
    """A header's text, and the findings in it."""

    def __init__(self, source: bytes, file: str, findings: list[Diagnostic]) -> None:
        # Old headers have stray bytes in their comments. json's function reads a byte order mark, UTF-16's too.
        self.text = re.sub(r"\r\n?", "\n", source.decode(json.detect_encoding(source), "replace"))
        self.file, self.findings = file, findings
        # Most files of a source tree declare nothing, and splitting them into tokens would take minutes.
        live = list(self.live_tokens()) if _MENTION.search(self.text) else [Token("end", "", 0)]
        self.tokens = iter(live)
        self.code = [token for token in live if token.kind not in ("comment", "directive")]
        self.macros = dict(self.macro(token) for token in live if token.kind == "directive")
        self.comments: list[str] = []  # The doc comments just before the current token.
        self.declared: set[str] = set()  # The ops that `declarations` has met, faulty ones too.
        self.token = Token("start", "", 0)

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return array("L", (match.start() for match in re.finditer("(?m)^", self.text)))

    def macro(self, directive: Token) -> tuple[str, list[Token]]:
        """The name and the tokens of a `#define` that has no parameters."""
        if not (match := re.match(r"#\s*define\s+(\w+)\s", directive.text)):
            return "", []
        matches = _TOKEN.finditer(self.text, directive.offset + match.end(), directive.offset + len(directive.text))
        return match[1], [token for token in map(_token, islice(matches, _MACRO_TOKENS)) if token.kind != "end"]

    def locate(self, token: Token) -> Location:
        line = bisect_right(self.line_starts, token.offset)
        return Location(self.file, line, token.offset - self.line_starts[line - 1] + 1)

    def warn(self, code: str, message: str, token: Token, fix: str = "") -> None:
        self.findings.append(Diagnostic(code, message, self.locate(token), fix, "warning"))

    def problem(self, code: str, message: str, token: Token, fix: str = "") -> Problem:
        return Problem(code, message, odd_character(token.text[:80]) or fix, self.locate(token))

    def unexpected(self, token: Token, expected: str, fix: str = "") -> Problem:
        found = "the end of the file" if token.kind == "end" else repr(token.text[:40])
        return self.problem("header_syntax", f"expected {expected}, but found {found}", token, fix)

    def report(self, problem: Problem) -> None:
        self.findings.append(problem.diagnostic())

    def live_tokens(self) -> Iterator[Token]:
        """Leaves out what stands under `#if 0`."""
        dead_depth = 0
        for match in islice(_TOKEN.finditer(self.text), limits.HEADER_TOKENS):
            token = _token(match)
            if (kind := token.kind) == "end":
                break
            if kind == "comment" and token.text[1] == "*" and not token.text[2:].endswith("*/"):
                self.report(Problem("header_syntax", "this comment never ends", "close it with */", self.locate(token)))
            if kind == "directive" and (directive := _DIRECTIVE.match(token.text)):
                if directive[1].startswith("if") and (dead_depth or directive.groups() == ("if", "0")):
                    dead_depth += 1
                elif dead_depth and (directive[1] == "endif" or (dead_depth == 1 and directive[1].startswith("el"))):
                    dead_depth -= 1
                    continue
            if not dead_depth:
                yield token
        if token.kind != "end":
            self.report(limits.exceeded("the header", limits.HEADER_TOKENS, "tokens").at(self.locate(token)))
        elif dead_depth:
            self.report(self.unexpected(token, "#endif"))
        yield Token("end", "", token.offset)

    def advance(self) -> Token:
        """Gives the current token, and moves to the next one that is not a comment."""
        passed = self.token
        if self.comments and not passed.text.startswith("#if"):
            self.comments = []
        while (token := next(self.tokens, passed)).kind == "comment":
            self.note(token.text)
        self.token = token
        return passed

    def note(self, comment: str) -> None:
        if self.comments and comment.startswith(("///", "//!")) and self.comments[-1].startswith("//"):
            self.comments.append(comment)
        elif _DOC_COMMENT.match(comment):
            self.comments = [] if _FILE_COMMENT.search(comment) else [comment]
        elif "REG_OP" in comment:
            self.comments = []  # They were about an op that is commented out.

    def declarations(self) -> Iterator[Declaration]:
        """A faulty one goes to the findings."""
        is_lost = False  # In the remains of a faulty declaration.
        token = self.token
        while self.token.kind != "end":
            if self.token.text in _ENDS:
                try:
                    is_lost = False
                    yield self.declaration()
                except Problem as problem:
                    self.report(problem)
                    is_lost = True
                continue
            before, token = token, self.advance()
            if before.text == "." and self.token.text == "(" and _CLAUSE.fullmatch(token.text):
                if not is_lost:
                    fix = f"begin the op with {' or '.join(_ENDS)}, or expand its macro with cpp first"
                    self.report(self.problem("header_syntax", f"this {token.text} is in no REG_OP", token, fix))
                is_lost = "END" not in token.text
            elif token.kind == "directive" and _hides_declaration(token.text):
                self.report(self.problem("header_syntax", "this macro declares ops", token, "expand it with cpp first"))

    def declaration(self) -> Declaration:
        comment = "\n".join(self.comments)
        opening = self.clause()
        if [token.kind for token in opening.tokens] != ["word"]:
            raise self.problem(
                "bad_name", f"{opening.macro.text} takes one name", opening.macro, "use letters, digits and _"
            )
        name, end, clauses = opening.tokens[0], _ENDS[opening.macro.text], []
        self.declared.add(name.text)
        while True:
            if self.token.text != ".":
                raise self.unexpected(self.token, f"another clause of {name.text}, or .{end}({name.text})")
            self.advance()
            if (clause := self.clause()).macro.text in (*_ENDS.values(), _OLD_END):
                break
            arguments = [part for token in clause.tokens[1:] for part in self.macros.get(token.text) or [token]]
            clauses.append(Clause(clause.macro, clause.tokens[:1] + arguments))
        if clause.macro.text == _OLD_END:
            self.warn("repaired_typo", f"read {_OLD_END} as {end}({name.text})", clause.macro)
        elif [token.text for token in clause.tokens] != [name.text]:
            message = f"{opening.macro.text}({name.text}) is ended under another name"
            raise self.problem("header_syntax", message, clause.macro, f"write {end}({name.text})")
        return Declaration(name, comment, clauses)

    def clause(self) -> Clause:
        if self.token.kind != "word":
            raise self.unexpected(self.token, "a clause such as INPUT")
        macro, tokens, depth = self.advance(), [], 0
        if self.token.text != "(":
            raise self.unexpected(self.token, f"( after {macro.text}")
        while self.token.kind != "end" and self.token.text not in (*_ENDS, *_ENDS.values()):
            tokens.append(token := self.advance())
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                return Clause(macro, tokens[1:-1])
        raise self.problem("header_syntax", f"the ( after {macro.text} is never closed", macro, "match the parentheses")


def _token(match: re.Match[str]) -> Token:
    kind = match.lastgroup or ""
    return Token(kind, match[kind], match.start(kind))


def _hides_declaration(directive: str) -> bool:
    """Whether this defines a macro that declares ops, other than those that are understood."""
    match = _DIRECTIVE.match(directive)
    if not match or match[1] != "define" or match[2] in (*_ENDS, "OP_ADD"):
        return False
    return bool(re.search(r"\b(REG_OP|REG_CUST_OP|OP_ADD)\s*\(", directive[match.end() :]))
