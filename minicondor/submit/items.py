"""The `queue` statement: how many jobs, and the value of each variable for each item."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from minicondor.config import functions
from minicondor.config.reader import Reader, excerpt, trailing_comment
from minicondor.config.source import BLANKS, Place, Source, split_list, split_rows
from minicondor.errors import UserError

# Most statements are a bare count, so these patterns are not compiled until they are needed.
_KEYWORD = r"(?i)(?<![^\s,])(in|from|matching)(?![^\s(\[])"
_SLICE = r"\[\s*(-?\d{1,9})?\s*(?::\s*(-?\d{1,9})?\s*(?::\s*(-?\d{1,9})?\s*)?)?\]"
_QUALIFIERS = {
    "matching": r"(?i)(files|dirs|any)(?![^\s(\[])\s*",
    "from": r"(?i)table(?:\(([^()]*)\)|(?=[\s\[]))\s*",
}
_FORMS = "write `queue [N] [VARIABLES in|from|matching ITEMS]`"
_BLANK = "blank lines are skipped, but HTCondor makes a job of each"

Row = tuple[Place, str]


class Queue(NamedTuple):
    repeats: int
    """How many jobs each item makes."""
    variables: list[str]
    items: list[tuple[int, Row]]
    """Each with its index before any slice. A statement with no list has one empty item."""
    is_table: bool = False


def parse_queue(
    text: str, place: Place, source: Source, reader: Reader, stdin: Callable[[], str]
) -> Queue:
    """Parse the `text` after the word `queue`. A list in parentheses may go on in `source`."""
    keyword = re.search(_KEYWORD, text) if text and not text.isdigit() else None
    if not keyword:
        return Queue(_count(text), [], [(0, (place, ""))])
    head, variables = split_list(text[: keyword.start()]), []
    while head and re.fullmatch(r"[A-Za-z_][\w.]*", head[-1], re.A):
        variables.append(head.pop())
    form, rest = keyword[1].lower(), text[keyword.end() :].strip(BLANKS)
    qualifier = re.match(_QUALIFIERS[form], rest) if form in _QUALIFIERS else None
    rest, chosen = _slice(rest[qualifier.end() if qualifier else 0 :], place, reader.warnings)
    if not rest:
        raise UserError(f"nothing follows `{form}`: {_FORMS}")
    if rest.startswith("("):
        source.blank = None
        rows = list(_inline(rest, place, source))
        if form == "from" and source.blank:
            reader.warnings.append(f"{source.blank}: {_BLANK}")
    elif form == "from":
        name = "standard input" if rest == "-" else rest
        rows = _file_rows(name, stdin() if rest == "-" else reader.fetch(rest), reader.warnings)
    else:
        rows = [(place, rest)]
    if form != "from":
        if comment := next(filter(None, (trailing_comment(row) for _, row in rows)), None):
            reader.warnings.append(f"{place}: the words of {excerpt(comment)} are items too")
        rows = [(where, word) for where, row in rows for word in split_list(row)]
    if form == "matching":
        rows = _matching(rows, qualifier[1].lower() if qualifier else "any", reader.cwd)
    variables.reverse()
    is_table = form == "from" and qualifier is not None
    if qualifier and is_table:
        from .tables import read_table

        variables, rows = read_table(rows, qualifier[1] or "", variables, reader.warnings)
    items = list(enumerate(rows))[chosen]
    return Queue(_count(" ".join(head)), variables or ["Item"], items, is_table)


def _count(text: str) -> int:
    count = functions.number(text) if text else 1
    if count is None or count < 0:
        hint = "a comment needs its own line" if trailing_comment(text) else _FORMS
        raise UserError(f"{excerpt(text)} is not a number of jobs: {hint}")
    return int(count)


def _slice(text: str, place: Place, warnings: list[str]) -> tuple[str, slice]:
    match = re.match(_SLICE, text)
    if not match:
        return text, slice(None)
    start, stop, step = (None if bound is None else int(bound) for bound in match.groups())
    if step is not None and step < 1:
        warnings.append(f"{place}: a slice cannot go backwards, so its step is taken as 1")
        step = 1
    return text[match.end() :].strip(BLANKS), slice(start, stop, step)


def _inline(text: str, place: Place, source: Source) -> Iterator[Row]:
    closed = text.endswith(")")
    if first := text[1 : -1 if closed else None].strip(BLANKS):
        yield place, first
    if not closed:
        for row in source:
            if row[1].startswith(")"):
                return
            yield row
        raise UserError("the list of items is never closed: end it with `)` on a line of its own")


def _file_rows(name: str, text: str, warnings: list[str]) -> list[Row]:
    rows = [(Place(name, n), row) for n, row in enumerate(split_rows(name, text, warnings), 1)]
    if blank := next((place for place, row in rows if not row), None):
        warnings.append(f"{blank}: {_BLANK}")
    if comment := next((place for place, row in rows if row.startswith("#")), None):
        warnings.append(f"{comment}: a file of items has no comments, so this line makes a job")
    return [row for row in rows if row[1]]


def _matching(patterns: list[Row], only: str, cwd: str) -> list[Row]:
    from glob import glob

    found: dict[str, Place] = {}
    for place, pattern in patterns:
        for name in sorted(glob(pattern, root_dir=cwd)):
            is_folder = os.path.isdir(os.path.join(cwd, name))
            if only in ("any", "dirs" if is_folder else "files"):
                found.setdefault(name.rstrip("/") + "/" if is_folder else name, place)
    return [(place, name) for name, place in found.items()]


def fields(row: str, count: int) -> list[str]:
    """Split a row into at most `count` fields, the last of which takes the rest of the row."""
    if count == 1:
        return [row]
    if "\x1f" in row:
        return [field.strip(BLANKS) for field in row.split("\x1f")[:count]]
    return re.split(r"[, \t][ \t]*", row, maxsplit=count - 1)


def row_problem(row: str, variables: list[str], values: list[str], *, first: bool) -> str | None:
    """A warning, if a row of items probably does not mean what its writer thought."""
    if first and [each.strip('"').lower() for each in values] == list(map(str.lower, variables)):
        return "this line looks like a heading, but it makes a job"
    if len(values) < len(variables):
        return (
            "there are fewer fields than variables, so the rest keep the values of the line "
            "before. Only commas and blanks separate fields"
        )
    if "\x1f" in row:
        return None
    if '"' in row and any(value.startswith('"') for value in values):
        return "quotes stay in an item, and do not protect a comma or a blank"
    if len(values) > 1 and ("" in values or values[-1].strip(",") != values[-1]):
        return "a field is empty. A blank before a comma counts as a separator too"
    if len(values) > 1 and "," in values[-1] and " " in row.partition(",")[0]:
        return "a blank separates fields as a comma does, so the later ones are shifted"
    return None
