"""A config's settings as one text, which is how a daemon is given them."""

import re

from minicondor.errors import UserError

from .conditions import Conditions
from .macros import NAME, Definition, Macros, literal
from .reader import Reader, excerpt
from .scopes import alias_of
from .source import BLANKS, Place, Source

_READ_ONCE = ("local_config_file", "local_config_dir")
_VARIABLE = rf"(?<!\$)\$ENV\({NAME}+(?::(?:[^()]|\([^()]*\))*)?\)"


def write_dump(macros: Macros) -> str:
    """All that was set, as a file that means the same in any folder and environment."""
    lines = [
        assignment(name, re.sub(_VARIABLE, lambda match: literal(macros.expand(match[0])), raw))
        for key, (name, raw, _) in macros.table.items()
        if key not in _READ_ONCE
    ]
    return "".join(f"{line}\n" for line in lines)


def read_dump(text: str, empty: Macros) -> dict[str, Definition]:
    """Read what `write_dump` wrote into a table that has only what is predefined."""
    _DumpReader(empty, ".", []).read("the pool's config", text)
    return empty.table


class _DumpReader(Reader):
    def assign(self, name: str, value: str, place: Place) -> None:
        self.macros.define(name, value, place, alias_of(name))

    def use(self, category: str, choices: str, place: Place) -> None:
        raise UserError("a dump holds no `use`")

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        raise UserError(f"cannot read {excerpt(line)}: write NAME = value")


def assignment(name: str, raw: str) -> str:
    """The config text that gives a name exactly this unexpanded value."""
    if "\n" not in raw:
        return f"{name} = {_protect(raw) if raw else ''}"
    return "\n".join([f"{name} @=end", *map(_protect, raw.split("\n")), "@end"])


def _protect(line: str) -> str:
    """`$()` expands to nothing, and keeps the reader from trimming, joining or skipping a line."""
    before = "$()" if not line or line[0] in BLANKS + "#@" else ""
    after = "$()" if line and line[-1] in BLANKS + "\\" else ""
    return before + line + after
