"""Prints docs/knobs.md from the table of knobs."""

from collections.abc import Iterable, Iterator

from minicondor.config.knobs import FAMILIES, PER_SLOT, SECTIONS, Kind, Knob

_HEADING = """\
# Knobs

These are all the knobs that minicondor acts on; any other draws a
[warning](configuration.md#errors-and-warnings). HTCondor ignores those that start with
`MINICONDOR_` or are marked "Ours". The defaults are those of HTCondor 23.9, which a
[profile](configuration.md#order-of-reading) may change.

This page is generated: `.venv/bin/python scripts/knobs_page.py > docs/knobs.md`.
"""
_TYPES = {
    Kind.TEXT: "text",
    Kind.NAMES: "list",
    Kind.BOOLEAN: "boolean",
    Kind.INTEGER: "integer",
    Kind.NUMBER: "number",
    Kind.EXPR: "expression",
    Kind.POLICY: "expression",
}


def _code(text: str) -> str:
    return f"`{text}`" if text else ""


def _meaning(knob: Knob) -> str:
    return f"Ours: {knob.doc[0].lower()}{knob.doc[1:]}" if knob.ours else knob.doc


def _table(title: str, columns: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    yield f"## {title}\n"
    for cells in columns, ("---",) * len(columns), *rows:
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
    yield ""


def page() -> Iterator[str]:
    yield _HEADING
    for title, knobs in SECTIONS.items():
        rows = ((_code(k.name), _TYPES[k.kind], _code(k.default), _meaning(k)) for k in knobs)
        yield from _table(title, ("knob", "type", "default", "meaning"), rows)
    families = ((_code(family.form), family.doc) for family in FAMILIES)
    yield from _table("Families", ("knob", "meaning"), families)
    yield "`SLOT<N>_` or `SLOT_TYPE_<N>_` before a name sets it for those slots alone."
    yield "That holds for the macros that `STARTD_ATTRS` lists, and for"
    yield ", ".join(map(_code, PER_SLOT)) + "."


if __name__ == "__main__":
    print(*page(), sep="\n")
