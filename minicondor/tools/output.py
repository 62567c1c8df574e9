"""The flags by which the query tools choose a form of output: -af, -format, -long and its kin."""

from collections.abc import Sequence
from typing import Protocol

from minicondor.classad import Ad

from .job_fields import ID_ATTRIBUTES
from .options import Flag, Options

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


class Output(Protocol):
    attributes: tuple[str, ...] | None
    """What to ask the pool for. None is everything."""

    def write(self, ads: Sequence[Ad]) -> None: ...


def choose_output(options: Options, *, jobs: bool, empty_json: str = "") -> Output | None:
    """The form of output that the flags ask for, or None for the tool's own table."""
    fields = None
    if uses := [use for use in options.uses if use.name in ("autoformat", "format")]:
        from .output_rows import FormattedRows

        fields = FormattedRows(uses, jobs=jobs)
    forms = [use for use in options.uses if use.name in ("long", "json", "jsonl", "xml")]
    if not forms:
        return fields
    from .output_ads import WholeAds

    names = " ".join(options.values("attributes")).replace(",", " ").split()
    if fields:
        names += [*(fields.attributes or ()), *(ID_ATTRIBUTES if jobs else ())]
    return WholeAds(tuple(names) or None, forms[-1].modifiers or forms[-1].name, empty_json)
