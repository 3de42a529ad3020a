"""Looks up what the names in a C++ file stand for, as far as that can be told without running it."""

from collections import defaultdict

from graphop.tools.regop.syntax import Header, Token

_PARTNERS = {"(": ")", "{": "}", "[": "]"}
_CASTS = ("static_cast", "int64_t", "int32_t", "uint32_t", "int", "float")
_GROWERS = ("push_back", "emplace_back")
_MOST_LOOK_UPS = 20_000  # For one file. A constant may be defined in terms of itself.


class Code:
    def __init__(self, header: Header) -> None:
        self.header, self.tokens = header, header.code
        self.look_ups = 0
        self._places: dict[str, list[int]] = defaultdict(list)
        self._closings: dict[int, int] = {}
        unclosed: list[int] = []
        for at, token in enumerate(self.tokens):
            self._places[token.text].append(at)
            if token.text in _PARTNERS:
                unclosed.append(at)
            elif unclosed and token.text == _PARTNERS[self.text(unclosed[-1])]:
                self._closings[unclosed.pop()] = at

    def text(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def matches(self, at: int, *texts: str) -> bool:
        return all(self.text(at + step) == text for step, text in enumerate(texts))

    def places(self, text: str) -> list[int]:
        return self._places.get(text, [])

    def closing(self, at: int) -> int:
        if at not in self._closings:
            token = self.tokens[at]
            raise self.header.problem("header_syntax", f"this {token.text} is never closed", token)
        return self._closings[at]

    def statement(self, at: int) -> list[Token]:
        """From here to the next semicolon, or to the end of the brackets that this is in."""
        end = at
        while self.text(end) not in (";", ")", "}", ""):
            end = self.closing(end) + 1 if self.text(end) in _PARTNERS else end + 1
        return self.tokens[at:end]

    def definition(self, name: Token, depth: int) -> list[Token] | None:
        """The last one before the name, or else the first after it. A loop's variable stands for all its values."""
        self.look_ups += 1 + len(self.places(name.text)) // 100
        if depth > 32 or self.look_ups > _MOST_LOOK_UPS:
            raise self.header.problem("header_syntax", f"cannot tell what {name.text[:40]} stands for", name)
        starts = []
        for at in self.places(name.text):
            after = self.closing(at + 1) + 1 if self.text(at + 1) == "[" else at + 1
            is_declared = self.tokens[at - 1].kind == "word" or self.text(at - 1) in ">&*"
            is_assigned = self.text(after) in ("=", ":") and self.text(after + 1) != "="
            if is_declared and (is_assigned or self.text(after) == "{"):
                starts.append(after + is_assigned)
        earlier = [at for at in starts if self.tokens[at - 1].offset < name.offset]
        return self.statement((earlier[-1:] or starts)[0]) if starts else self.header.macros.get(name.text)

    def expanded(self, tokens: list[Token], depth: int = 0) -> list[Token]:
        """With each constant's definition in its place, and without casts."""
        while len(tokens) > 2 and tokens[0].text in (*_CASTS, "std") and tokens[-1].text in ")}":
            start = next((at for at, token in enumerate(tokens) if token.text in "({"), len(tokens))
            tokens = tokens[start:] if tokens[-1].text == "}" else tokens[start + 1 : -1]
        found: list[Token] = []
        for token in tokens:
            definition = self.definition(token, depth) if token.kind == "word" else None
            found += self.expanded(definition, depth + 1) if definition else [token]
        return found

    def dtypes(self, tokens: list[Token], depth: int = 0) -> tuple[list[Token], bool]:
        """The dtypes that an expression holds, or none if that cannot be told, and whether they are in its order."""
        words = [token for token in tokens if token.text not in ("ge", "std", "::", "DataType", "vector", *"<>{}(),")]
        if all(word.text.startswith("DT_") for word in words):
            return words, True
        texts = [word.text for word in words]
        if texts[1:3] == [".", "GetSequence"] and len(words) == 4:  # A column of the product of some named lists.
            return self.named_dtypes(words[3]._replace(kind="word", text=texts[3].strip('"')), depth)[0], False
        if texts[1:2] == ["["] and texts.index("]") == len(texts) - 1:
            return self.named_dtypes(words[0], depth)[0], False
        is_copy = texts[1:] in ([".", "begin", texts[0], ".", "end"], [".", "cbegin", texts[0], ".", "cend"])
        if is_copy or len(words) == 1:
            return self.named_dtypes(words[0], depth)
        if all(word.kind == "word" for word in words):
            parts = [self.dtypes([word], depth + 1)[0] for word in words]
            return [dtype for part in parts for dtype in part] if all(parts) else [], False
        return [], False

    def named_dtypes(self, name: Token, depth: int) -> tuple[list[Token], bool]:
        """Those that it is defined with, and those that are pushed onto it."""
        definition = self.definition(name, depth)
        pushes = [at for at in self.places(name.text) if self.text(at + 1) == "." and self.text(at + 2) in _GROWERS]
        if any(self.matches(at + 1, ".", "insert") for at in self.places(name.text)):
            return [], False
        sources = [*filter(None, [definition]), *(self.statement(at + 4) for at in pushes)]
        parts = [self.dtypes(source, depth + 1) for source in sources]
        if len(parts) == 1 and not pushes:
            return parts[0]
        return [dtype for part, _ in parts for dtype in part] if all(part for part, _ in parts) else [], False
