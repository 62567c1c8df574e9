"""`queue from TABLE`: items in columns, below a row that names the variables."""

import re

from minicondor.config.reader import excerpt
from minicondor.config.source import Place, split_list
from minicondor.errors import UserError

_OPTION = re.compile(r"csv|header=none|(header|skip)=[0-9]{1,9}|sep=.", re.I)


def read_table(
    rows: list[tuple[Place, str]], options: str, variables: list[str], warnings: list[str]
) -> tuple[list[str], list[tuple[Place, str]]]:
    """The variables, and the rows of items with the unit separator between their fields."""
    header, skip, separator = _options(options)
    if bool(header) != bool(skip):
        warnings.append("as in HTCondor 25, TABLE skips a row above its heading only with skip=1")
    if header is not None:
        if header >= len(rows):
            raise UserError("the table has no row of headings")
        place, headings = rows[header]
        variables = [name.strip() for name in headings.split(separator)]
        if wrong := [name for name in variables if not re.fullmatch(r"[\w.]+", name, re.A)]:
            raise UserError(
                f"{place}: the heading {excerpt(wrong[0])} is no variable's name: use letters, "
                f"digits and `_`, with `{separator}` between the columns, or write TABLE(sep=;)"
            )
        # HTCondor 25 drops rows only if the heading is not the first, and then one too few.
        rows = [*rows[:header], *rows[header + 1 :]][header - 1 + skip if header else 0 :]
    if quoted := next((place for place, row in rows if '"' in row), None):
        warnings.append(f"{quoted}: quotes stay in an item, and do not protect a comma")
    if empty := next((place for place, row in rows if not row.strip(f"{separator} ")), None):
        warnings.append(f"{empty}: this row has no values, but it makes a job")
    count = max(len(variables), 1)
    return variables, [
        (place, _joined(row.split(separator, count - 1), count)) for place, row in rows
    ]


def _joined(cells: list[str], count: int) -> str:
    return "\x1f".join(cells + [""] * (count - len(cells)))


def _options(text: str) -> tuple[int | None, int, str]:
    """Which row has the headings, how many rows to skip after it, and what separates columns."""
    header: int | None = 0
    skip, separator = 0, ","
    for option in split_list(re.sub(r"\s*=\s*", "=", text)):
        if not _OPTION.fullmatch(option):
            raise UserError(
                f"TABLE takes csv, header=N, header=none, skip=N or sep=C, not {option}"
            )
        name, _, value = option.partition("=")
        if name.lower() == "sep":
            separator = value
        elif name.lower() == "skip":
            skip = int(value)
        else:
            header = int(value) if value.isdigit() else None
    return header, skip, separator
