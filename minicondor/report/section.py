"""A part of a report that is told in the same way as text and on the page."""

from collections.abc import Sequence
from typing import NamedTuple


class Alarming(str):
    """A sentence or a cell that the page makes stand out."""


class Section(NamedTuple):
    title: str
    """Only the page shows it."""
    sentences: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    """The first row has the headings, and the first column the labels."""

    def lines(self) -> list[str]:
        return [*self.sentences, *table_lines(self.table)]


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for label, *cells in rows
    ]


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{fraction:.1%}"
