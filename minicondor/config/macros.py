"""A table of `NAME = value` definitions, and the expansion of `$(NAME)` in their values.

Values are stored as written and expanded when read, so a later definition changes an earlier use.
The exception is a value's reference to its own name, which means the value it had before.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from minicondor.errors import UserError

from . import functions
from .source import Place

MAX_DEPTH = 100
MAX_REFERENCES = 100_000
MAX_LENGTH = 16 << 20

NAME = r"[A-Za-z0-9_./]"
# HTCondor leaves `$(A:x-y)` as it stands: outside parentheses, a default may hold only these.
_BODY = re.compile(rf"({NAME}*)(?::((?:{NAME}|[$ ,\\:]|\(.*?\)+)*+))?", re.S)
_OPENING = re.compile(r"\$(\$?|[A-Z_]+|F[a-zA-Z]+)\(")
_PARENTHESIS = re.compile(r"[()]")


class Definition(NamedTuple):
    name: str
    """In the letter case of its first appearance."""
    raw: str
    place: Place


class _Reference(NamedTuple):
    function: str
    """Empty for a plain `$(NAME)`."""
    body: str
    name: str | None
    """None until the macros inside the body have been expanded, as for `$(MEM_$(SIZE))`."""
    default: str | None


class Macros:
    def __init__(
        self,
        fallback: Callable[[str], Definition | None],
        environ: Mapping[str, str],
        *,
        seed: str,
        cwd: str = "",
        prefixes: tuple[str, ...] = ("",),
        table: dict[str, Definition] | None = None,
    ) -> None:
        """`fallback` looks up predefined names. It and `table` take lower-case keys."""
        self.table = {} if table is None else table
        self.environ = environ
        self.cwd = cwd
        self.draws = functions.RandomDraws(seed)
        self.live: dict[str, str] = {}
        """Values that change from job to job. They hide the table's."""
        self.varied = False
        """Set whenever an expansion reads a live value or draws a random one."""
        self.references = 0
        """How many macro references have been expanded, in all."""
        self.used: set[str] = set()
        self._fallback = fallback
        self._prefixes = prefixes
        self._active: list[str] = []
        self._ceiling = 0

    def find(self, name: str) -> Definition | None:
        key = name.lower()
        for prefix in self._prefixes:
            if found := self.table.get(prefix + key):
                return found
        return self._fallback(key)

    def define(self, name: str, raw: str, place: Place, alias: str = "") -> None:
        """Set a macro. In `raw`, its own name or `alias` means the value that it had before."""
        key = name.lower()
        if "$" in raw:
            raw = self._resolve_self(raw, (key, alias.lower()) if alias else (key,))
        earlier = self.table.get(key)
        self.table[key] = Definition(earlier.name if earlier else name, raw, place)

    def raw(self, name: str) -> str:
        self.used.add(name.lower())
        found = self.find(name)
        return found.raw if found else ""

    def value(self, name: str) -> str | None:
        """The expanded value; None if, as written, it is absent or empty."""
        key = name.lower()
        active = self._active
        if key in self.live:
            self.varied = True
            raw = self.live[key]
        else:
            key, raw = self._lookup(key)
        self.used.add(key)
        if "$" not in raw:
            return raw or None
        if key in active:
            circle = " -> ".join([*active[active.index(key) :], key]).upper()
            raise UserError(f"macros refer to each other without end: {circle}")
        return self._expand(raw, key)

    def expand(self, text: str) -> str:
        return self._expand(text, "") if "$" in text else text

    def _lookup(self, key: str) -> tuple[str, str]:
        for prefix in self._prefixes:
            found = self.table.get(prefix + key)
            # In `node2.X = $(X) more`, the inner X is the next most general one.
            if found and not (prefix and prefix + key in self._active):
                return prefix + key, found.raw
        found = self._fallback(key)
        return key, found.raw if found else ""

    def _expand(self, text: str, key: str) -> str:
        active = self._active
        if not active:
            self._ceiling = self.references + MAX_REFERENCES
        elif len(active) >= MAX_DEPTH:
            raise _too_deep()
        active.append(key)
        try:
            pieces = []
            length = 0
            for part in _parse(text):
                piece = part if isinstance(part, str) else self._substitute(part)
                length += len(piece)
                if length > MAX_LENGTH:
                    raise _too_big()
                pieces.append(piece)
            return "".join(pieces)
        finally:
            active.pop()

    def _substitute(self, reference: _Reference) -> str:
        self.references += 1
        if self.references > self._ceiling:
            raise _too_big()
        function, body, name, default = reference
        if function and function != "ENV":
            return functions.call(function, body, self)
        if name is None:
            body = self.expand(body)
            if not (match := _BODY.fullmatch(body)):
                return f"${function}({body})"
            name, default = match.groups()
        if function:
            value = self.environ.get(name, "UNDEFINED" if default is None else None)
        else:
            value = "$" if name.upper() == "DOLLAR" else self.value(name)
        return self.expand(default or "") if value is None else value

    def _resolve_self(self, raw: str, keys: tuple[str, ...], depth: int = 0) -> str:
        lower = raw.lower()
        if depth > MAX_DEPTH or not any(f"({key}" in lower for key in keys):
            return raw
        earlier = next(filter(None, map(self.find, keys)), None)
        value = earlier.raw if earlier else ""
        pieces = []
        length = 0
        for part in _parse(raw):
            if isinstance(part, str):
                piece = part
            elif not part.function and (part.name or "").lower() in keys:
                piece = value or self._resolve_self(part.default or "", keys, depth + 1)
            elif part.function.startswith("F") and part.body.lower() in keys:
                piece = functions.file_parts(part.function[1:], value, self.cwd)
            else:
                piece = f"${part.function}({self._resolve_self(part.body, keys, depth + 1)})"
            length += len(piece)
            if length > MAX_LENGTH:
                raise _too_big()
            pieces.append(piece)
        return "".join(pieces)


def literal(text: str) -> str:
    """A value that expands to exactly this text."""
    return text.replace("$", "$(DOLLAR)")


def unexpandable(raw: str) -> str | None:
    """The first thing in a value that looks like a macro but that HTCondor leaves as it is."""
    if ":" in raw:
        for match in re.finditer(rf"(?<!\$)\$(?:ENV)?\(({NAME}+:[^$()]*)\)", raw):
            if not _BODY.fullmatch(match[1]):
                return match[0]
    return None


class TooBigError(UserError):
    """An expansion has met its limit. Reading stops, as each later line could cost as much."""


def _too_deep() -> UserError:
    return UserError(f"macros nest deeper than the limit of {MAX_DEPTH}")


def _too_big() -> UserError:
    return TooBigError(
        f"the value grows past the limit of {MAX_LENGTH >> 20} MiB or {MAX_REFERENCES:,} macros: "
        "look for a macro that doubles another"
    )


@lru_cache(maxsize=1024)
def _parse(text: str) -> tuple[str | _Reference, ...]:
    if text.count("(") > MAX_REFERENCES:
        raise _too_big()
    closing = _pair_parentheses(text)
    parts: list[str | _Reference] = []
    position = 0
    for opening in _OPENING.finditer(text):
        function, end = opening[1], closing.get(opening.end())
        # `$$(...)` is for match time, though macros inside it are expanded now.
        if opening.start() < position or end is None or function == "$":
            continue
        body = text[opening.end() : end]
        if function in ("", "ENV"):
            match = _BODY.fullmatch(body)
            reference = _Reference(function, body, match and match[1], match and match[2])
        elif functions.exists(function):
            reference = _Reference(function, body, None, None)
        else:
            continue
        parts += text[position : opening.start()], reference
        position = end + 1
    parts.append(text[position:])
    return tuple(part for part in parts if part)


def _pair_parentheses(text: str) -> dict[int, int]:
    """Map the position just after each `(` to the position of the `)` that closes it."""
    pairs = {}
    waiting = []
    depth = 0
    for match in _PARENTHESIS.finditer(text):
        if match[0] == "(":
            if text.endswith("$", 0, match.start()):
                depth += 1
            if depth > MAX_DEPTH:
                raise _too_deep()
            waiting.append(match.end())
        elif waiting:
            start = waiting.pop()
            if text.endswith("$(", 0, start):
                depth -= 1
            pairs[start] = match.start()
    return pairs
