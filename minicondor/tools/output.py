"""The forms of output that the query tools share: -af, -format, -long and its kin."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Protocol

from minicondor.classad import Ad, Stored, format_long, to_json, unparse
from minicondor.errors import UserError
from minicondor.jobs.codes import format_id, id_of
from minicondor.streams import printable_lines

from .job_fields import ID_ATTRIBUTES, padded_ids
from .options import Flag, Options, Use
from .printed_expr import PrintedExpr

FLAGS = [
    Flag(
        "autof|ormat af",
        "EXPR...",
        "print these values, a line for each ad. Modifiers:\n"
        "j job id first, l labels, h headings, V quote strings, r unevaluated,\n"
        ", comma after, t tab before, n newline after, g blank line between ads",
        modifiers="jlhVr,tng",
    ),
    Flag("f|ormat", "FORMAT EXPR", "print a value as printf would"),
    Flag("l|ong", "", "print whole ads, or as json, xml or new ClassAds", modifiers="FORM"),
    Flag("js|on", "", "print whole ads as JSON"),
    Flag("x|ml", "", "print whole ads as XML"),
    Flag("at|tributes", "A,B", "of whole ads, print only these attributes"),
    Flag("w|ide", "", "do not cut lines at the terminal's edge, or cut at N", modifiers="N"),
    Flag("deb|ug", "", "print diagnostics", ignored=True),
]

PRINT_FORMAT = Flag("pr|int-format", "FILE", "print the table that this file describes")

_AFTER = {"n": "\n", ",": ","}


class Output(Protocol):
    attributes: tuple[str, ...] | None
    """What to ask the pool for. None is everything."""

    def write(self, ads: Sequence[Ad]) -> None: ...


def choose_output(options: Options, *, jobs: bool, empty_json: str = "") -> Output | None:
    """The form of output that the flags ask for, or None for the tool's own table."""
    uses = [use for use in options.uses if use.name in ("autoformat", "format")]
    fields = _FormattedRows(uses, jobs=jobs) if uses else None
    forms = [use for use in options.uses if use.name in _FORMS]
    if not forms:
        return fields
    form = forms[-1].modifiers or forms[-1].name
    if form not in _FORMS:
        raise UserError(f"-long:{form} is not supported; use -long, or -long:json, :xml or :new")
    names = " ".join(options.values("attributes")).replace(",", " ").split()
    if fields:
        names += [*(fields.attributes or ()), *(ID_ATTRIBUTES if jobs else ())]
    return _WholeAds(tuple(names) or None, form, empty_json)


class _WholeAds:
    def __init__(self, attributes: tuple[str, ...] | None, form: str, empty_json: str) -> None:
        self.attributes = attributes
        self._form = form
        self._empty_json = empty_json

    def write(self, ads: Sequence[Ad]) -> None:
        if self.attributes:
            # The pool's answer also holds what these attributes refer to.
            wanted = {name.lower() for name in self.attributes}
            ads = [_only(wanted, ad) for ad in ads]
        if self._form == "json" and not ads:
            sys.stdout.write(self._empty_json)
        else:
            sys.stdout.writelines(_FORMS[self._form](ads))


def _long(ads: Sequence[Ad]) -> Iterable[str]:
    return (f"{printable_lines(text)}\n" for text in map(format_long, ads) if text)


def _json(ads: Sequence[Ad]) -> Iterable[str]:
    return "[\n", "\n,\n".join(map(to_json, ads)), "\n]\n"


def _json_lines(ads: Sequence[Ad]) -> Iterable[str]:
    return (f"{to_json(ad, one_line=True)}\n" for ad in ads)


def _new(ads: Sequence[Ad]) -> Iterable[str]:
    records = (unparse(Ad(_in_order(ad))) for ad in ads)
    return ("{\n", "\n,\n".join(records), "\n}\n") if ads else ()


def _xml(ads: Sequence[Ad]) -> Iterable[str]:
    from minicondor.classad.xml_ads import to_xml

    yield '<?xml version="1.0"?>\n<!DOCTYPE classads SYSTEM "classads.dtd">\n<classads>\n'
    yield from (f"{to_xml(_in_order(ad).items())}\n" for ad in ads)
    yield "</classads>\n"


_FORMS = {"long": _long, "json": _json, "jsonl": _json_lines, "new": _new, "xml": _xml}


def _in_order(ad: Ad) -> dict[str, Stored]:
    return dict(sorted(ad.items(), key=lambda item: item[0].lower()))


def _only(lower_names: set[str], ad: Ad) -> Ad:
    kept = [name for name in ad if name.lower() in lower_names]
    return ad if len(kept) == len(ad) else Ad({name: ad[name] for name in kept})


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


class _FormattedRows:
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
