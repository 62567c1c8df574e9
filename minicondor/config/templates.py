"""`use CATEGORY : Name(arguments)`: finds a template in templates.config and fills it in."""

import re
from collections.abc import Iterator
from functools import cache

from minicondor.errors import UserError

from .source import read_shipped
from .spelling import did_you_mean

_CHOICE = r"[\s,]*(\w+)\s*(?:\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))?[\s,]*"
_ARGUMENT = r"\$\((\d)([?+]?)(?::((?:[^()]|\([^()]*\))*))?\)"


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """Each template's text, by category and name. It is empty for those we do not act on."""
    text = read_shipped("templates.config")
    found: dict[str, dict[str, str]] = {}
    for category, names, body in re.findall(r"^\[(\w+) : ([^]]+)\]\n((?:(?!\[).*\n)*)", text, re.M):
        lines = [line for line in body.splitlines() if line and not line.startswith("#")]
        found.setdefault(category, {}).update(dict.fromkeys(names.split(), "\n".join(lines)))
    return found


def exists(category: str, name: str | None) -> bool:
    names = catalogue().get(category.upper())
    return names is not None and (not name or name.lower() in map(str.lower, names))


def in_category(category: str) -> dict[str, str]:
    if not exists(category, None):
        raise UserError(f"`use` has no category {category!r}: choose from {', '.join(catalogue())}")
    return catalogue()[category.upper()]


def lookup(category: str, name: str) -> str:
    templates = in_category(category)
    for known, text in templates.items():
        if known.lower() == name.lower():
            return text
    raise UserError(f"`use {category}` has no template {name!r}.{did_you_mean(name, templates)}")


def instantiate(category: str, choices: str) -> Iterator[tuple[str, str | None]]:
    """The name and the text of each template in a `use` line; None if we do not act on it."""
    in_category(category)
    position = 0
    while position < len(choices):
        match = re.compile(_CHOICE).match(choices, position)
        if not match:
            raise UserError(f"cannot read {choices[position:]!r}: write Name or Name(arguments)")
        position = match.end()
        text = _fill(lookup(category, match[1]), match[2] or "")
        yield f"{category.upper()}:{match[1]}", text or None


def _fill(text: str, listed: str) -> str:
    """Put a template's arguments into its text.

    `$(2)` is the second argument, `$(2+)` it and the rest, and `$(2?)` whether it was given.
    """
    arguments = re.findall(r"(?:^|,)((?:\([^()]*\)|\"[^\"]*\"|[^,])*)", listed)

    def argument(match: re.Match[str]) -> str:
        index = int(match[1]) - 1
        value = ",".join(arguments[index : None if match[2] == "+" else index + 1]).strip()
        if match[2] == "?":
            return "1" if value else "0"
        return value or match[3] or ""

    return re.sub(_ARGUMENT, argument, text)
