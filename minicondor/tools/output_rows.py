"""Printing a row of chosen values for each ad: -af and -format."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from minicondor.classad import Ad
from minicondor.jobs.codes import format_id, id_of

from .job_fields import ID_ATTRIBUTES, padded_ids
from .options import Use
from .printed_expr import PrintedExpr

_AFTER = {"n": "\n", ",": ","}


class _PrintedValue:
    """One value that -af or -format prints for each ad."""

    def __init__(
        self,
        heading: str,
        text: Callable[[Ad], str],
        width: Callable[[Ad], int] | None = None,
        label: str = "",
    ) -> None:
        self.heading = heading
        self.text = text
        self.width = width or (lambda ad: len(text(ad)))
        self.label = label


class FormattedRows:
    """All of a command's -af and -format flags, which together make one row for each ad."""

    def __init__(self, uses: Sequence[Use], jobs: bool) -> None:
        self._modifiers = "".join(use.modifiers for use in uses)
        self._automatic = any(use.name == "autoformat" for use in uses)
        self._fields: list[_PrintedValue] = []
        self._references: list[str] = []
        for use in uses:
            if use.name == "format":
                self._add_format(*use.values)
            else:
                self._add_automatic(use, jobs)
        # An empty list would fetch whole ads, so ask for one cheap attribute.
        self.attributes: tuple[str, ...] | None = tuple(
            dict.fromkeys(self._references or ["MyType"])
        )

    def _add_format(self, form: str, text: str) -> None:
        from .printf import Format

        term = PrintedExpr("format", text)
        self._references += term.references
        self._fields.append(_PrintedValue("", partial(Format(form).apply, term)))

    def _add_automatic(self, use: Use, jobs: bool) -> None:
        headed = "h" in self._modifiers
        labelled = "l" in use.modifiers and not headed
        if jobs and "j" in use.modifiers:
            self._references += ID_ATTRIBUTES
            job = _padded_id if headed else _plain_id
            self._fields.append(_PrintedValue(" ID", job, label="ID = " if labelled else ""))
        for text in use.values:
            term = PrintedExpr("af", text)
            self._references += term.references
            label = f"{text} = " if labelled else ""
            if "r" in use.modifiers or "o" in use.modifiers:
                self._fields.append(_PrintedValue(text, term.raw, label=label))
            else:
                show = term.quoted if "V" in use.modifiers else term.plain
                self._fields.append(_PrintedValue(text, show, term.width, label))

    def write(self, ads: Sequence[Ad]) -> None:
        modifiers = self._modifiers
        columns = []
        for field in self._fields:
            cells = list(map(field.text, ads))
            if "h" in modifiers:
                width = max([len(field.heading), *map(field.width, ads)])
                cells = [cell.ljust(width) for cell in (field.heading, *cells)]
            elif field.label:
                cells = [field.label + cell for cell in cells]
            columns.append(cells)
        start = between = end = ""
        if self._automatic:
            start = "\n" if "g" in modifiers else ""
            end = "\n"
            after = next((_AFTER[letter] for letter in reversed(modifiers) if letter in _AFTER), "")
            space = "" if "g" in modifiers else " "
            between = after + ("\t" if "t" in modifiers else space)
        rows = zip(*columns, strict=True)
        sys.stdout.write("".join([start + between.join(row) + end for row in rows]))


def _plain_id(job: Ad) -> str:
    return format_id(id_of(job))


def _padded_id(job: Ad) -> str:
    return padded_ids([job])[0]
