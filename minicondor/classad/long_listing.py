"""Reads `Name = value` lines, as `-long` prints them.

A site's history has millions, and most stand in many ads. So each distinct line is parsed once, and
an ad is put together without a loop in Python.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

from .ad import Ad, shared_key
from .expr import Stored, parse
from .lexer import ParseError

_MOST_KNOWN_LINES = 30_000
_PLAIN = re.compile(r'([A-Za-z_]\w*) = (?:(-?[1-9]\d{0,17})|"([ !#-\[\]-~]{0,10000})")', re.A)
"""An integer, or a string with nothing to unescape: most of the values that differ among ads."""
_COMMENT = "#", ""


class _KnownLines(dict[str, Any]):
    """Each line's lower-case name and value, or `_COMMENT`, or None if the line ends an ad."""

    def __init__(self) -> None:
        self._oddly_spelt: set[str] = set()

    def __missing__(self, raw: str) -> tuple[str, Stored] | None:
        line = raw.strip()
        meaning: tuple[str, Stored] | None
        # The tools head a listing with "-- Schedd: ...", and a history ends an ad with "***".
        if not line or line.startswith(("-- ", "***")):
            meaning = None
        elif line[0] == "#":
            meaning = _COMMENT
        else:
            name, value = _attribute(line)
            if not (key := shared_key(name)):
                self._oddly_spelt.add(raw)
            meaning = key or name.lower(), value
        self[raw] = meaning
        return meaning

    def ad_of(self, lines: list[str]) -> Ad:
        """The ad of lines that have just been looked up."""
        ad = Ad()
        if self._oddly_spelt and not self._oddly_spelt.isdisjoint(lines):
            names = (line.partition("=")[0].strip() for line in lines if self[line] is not _COMMENT)
            ad = Ad(dict.fromkeys(names, 0))
        ad.table.update(map(self.__getitem__, lines))
        ad.table.pop(_COMMENT[0], None)
        if len(self) > _MOST_KNOWN_LINES:
            self.clear()
            self._oddly_spelt.clear()
        return ad


def numbered_ads(lines: Iterable[str]) -> Iterator[tuple[int, Ad]]:
    """Parse the lines of a listing into ads, each with the line that it starts on."""
    known, unread, number = _KnownLines(), iter(lines), 0
    for first in unread:
        number += 1
        block: list[str] = []
        try:
            if known[first] in (None, _COMMENT):
                continue
            block.append(first)
            block += takewhile(known.__getitem__, unread)
        except ParseError as error:
            raise ParseError(str(error), number + len(block)) from None
        yield number, known.ad_of(block)
        number += len(block)


def printed_attributes(lines: Iterable[str]) -> dict[str, Stored]:
    """The `Name = value` lines of a script's output. As in HTCondor, any other is skipped."""
    found = {}
    for line in lines:
        with suppress(ParseError):
            name, value = _attribute(line.strip())
            found[name] = value
    return found


def _attribute(line: str) -> tuple[str, Stored]:
    if plain := _PLAIN.fullmatch(line):
        name, integer, text = plain.groups()
        return name, int(integer) if integer else text
    name, equals, value = line.partition("=")
    name = name.rstrip()
    if not (equals and name.isascii() and name.replace(".", "_").isidentifier()):
        raise ParseError(f"expected Name = value, found {line[:60]!r}")
    try:
        return name, parse(value.lstrip(), old=True).stored()
    except ParseError as error:
        raise ParseError(f"in {name}: {error}") from None
