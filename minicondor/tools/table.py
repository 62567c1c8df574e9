"""Lays out the tools' tables, and writes times as HTCondor does."""

import os
import sys
import time
from collections.abc import Iterable, Sequence

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.streams import printable

from .options import Options


class Column:
    """A table's column, as wide as the widest of its heading, its cells and `width`."""

    __slots__ = ("heading", "right", "width")

    def __init__(self, heading: str, width: int = 0, *, right: bool = False) -> None:
        self.heading = heading
        self.width = max(width, len(heading))
        self.right = right


def lay_out(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> list[str]:
    """The line of headings, then a line for each row."""
    widths = [
        max([column.width, *(len(row[index]) for row in rows)])
        for index, column in enumerate(columns)
    ]
    sized = list(zip(columns, widths, strict=True))
    form = " ".join(f"%{'' if column.right else '-'}{width}s" for column, width in sized)
    headings = " ".join(column.heading.ljust(width) for column, width in sized)
    return [headings, *(form % tuple(row) for row in rows)]


def line_limit(options: Options) -> int | None:
    """Where to cut a table's lines: as `-wide:N` says, else at the edge of a terminal."""
    for use in reversed(options.uses):
        if use.name == "wide":
            if not use.modifiers:
                return None
            if not use.modifiers.isdecimal() or len(use.modifiers) > 9:
                raise UserError(f"-wide:{use.modifiers} needs a number of columns after the colon")
            return int(use.modifiers) - 1 if int(use.modifiers) > 1 else None
    if not sys.stdout.isatty():
        return None
    columns = os.get_terminal_size(sys.stdout.fileno()).columns
    return columns - 1 if columns > 1 else None


def print_lines(lines: Iterable[str], limit: int | None = None) -> None:
    sys.stdout.write("".join(f"{printable(line[:limit])}\n" for line in lines))


def whole(ad: Ad, name: str) -> str:
    """An attribute as a whole number, or a blank if it is no number."""
    return str(ad.integer(name)) if isinstance(ad.eval(name), int | float) else ""


def duration(seconds: float) -> str:
    if not 0 <= seconds < 2**63:
        return "[?????]"
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    return f"{days}+{hour:02}:{minute:02}:{second:02}"


def date(moment: float) -> str:
    if not 0 <= moment < 2**55:
        return "    ???    "
    local = time.localtime(moment)
    return f"{local.tm_mon:2}/{local.tm_mday:<2} {local.tm_hour:02}:{local.tm_min:02}"
