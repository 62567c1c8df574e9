"""A part of a report that is told in the same way as text and on the page."""

from collections.abc import Sequence
from typing import NamedTuple


class Section(NamedTuple):
    title: str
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
