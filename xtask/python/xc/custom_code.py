"""Divides the C of a CustomArgument between the stub's body and the file around it.

PULP-DSP's framework puts that C at file scope. Here the arguments are variables of a function, so the C that names
them goes in that function. A helper function, and whatever stands before it, goes to file scope.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<directive>^[ \t]*\#(?:\\\n|[^\n])*)|(?P<comment>//[^\n]*|/\*.*?\*/)
    |"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|->|\w+|\S""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_FUNCTION_SPECIFIERS = re.compile(r"\b(?:static|extern|inline|__inline|__inline__)\b")


@dataclass
class _Item:
    """A declaration, or a function with its body."""

    start: int
    end: int
    tokens: list[str]
    is_function: bool

    def function_name(self) -> str | None:
        """The word before the parameters, in a function or a prototype."""
        depth = 0
        for before, token in zip(["", *self.tokens], self.tokens):
            if token in ("=", "{"):
                return None
            if token == "(" and depth == 0 and before != "__attribute__":
                return before
            depth += (token == "(") - (token == ")")
        return None

    def names_used(self) -> set[str]:
        """Its words, without members of structs and a function's own parameters."""
        words = {token for before, token in zip(["", *self.tokens], self.tokens) if before not in (".", "->")}
        if self.tokens[0] == "typedef" or self.tokens[-2:] == ["}", ";"] and "=" not in self.tokens:
            return set()
        if self.function_name():
            return words - set(self.tokens[: self.tokens.index("{")] if self.is_function else self.tokens)
        return words


def _items(code: str) -> list[_Item]:
    items: list[_Item] = []
    tokens: list[str] = []
    start = depth = 0
    is_function = False
    for found in _TOKEN.finditer(code):
        if found["directive"] or found["comment"]:
            continue
        token = found[0]
        if not tokens:
            start = found.start()
        if token == "{" and depth == 0:
            is_function = tokens[-1:] == [")"] and "=" not in tokens and "typedef" not in tokens
        tokens.append(token)
        depth += (token == "{") - (token == "}")
        if depth == 0 and (token == ";" or token == "}" and is_function):
            items.append(_Item(start, found.end(), tokens, is_function))
            tokens, is_function = [], False
    return items


def _rewritten(code: str, replacements: list[tuple[_Item, str]]) -> str:
    for item, text in reversed(replacements):
        code = code[: item.start] + text + code[item.end :]
    return code


def _private(item: _Item, text: str, functions: set[str | None]) -> str:
    """The item as static, since each case of a test may have a definition of its own."""
    is_definition = item.function_name() in functions or "=" in item.tokens and item.tokens[0] != "enum"
    return f"static {text}" if is_definition and not {"static", "extern", "typedef"} & set(item.tokens[:3]) else text


def divide(code: str, arguments: set[str]) -> tuple[str, str]:
    """Gives the C for file scope, and the C for the stub's body. Both keep the lines and the directives of `code`."""
    items = _items(code)
    if not any(item.is_function for item in items):
        return "", code
    movable = [item for item in items if not item.names_used() & arguments]
    while movable and not movable[-1].is_function:
        movable.pop()
    functions = {item.function_name() for item in movable if item.is_function}
    outside: list[tuple[_Item, str]] = []
    inside: list[tuple[_Item, str]] = []
    for item in items:
        text = code[item.start : item.end]
        blank = "\n" * text.count("\n")
        if item in movable:
            outside.append((item, _private(item, text, functions)))
            inside.append((item, blank))
        else:
            # A function that reads the arguments becomes one of GCC's nested functions.
            head, brace, body = text.partition("{")
            outside.append((item, blank))
            inside.append((item, _FUNCTION_SPECIFIERS.sub("", head) + brace + body if item.is_function else text))
    without_includes = re.sub(r"(?m)^[ \t]*#[ \t]*include.*", "", _rewritten(code, outside))
    return without_includes if movable else "", _rewritten(code, inside)
