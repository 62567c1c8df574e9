"""Whole ads as text: the `-long` listing, the new syntax and JSON."""

from collections.abc import Iterable
from functools import lru_cache

from . import tree
from .ad import Ad
from .expr import Expr, Stored, stored_form
from .long_listing import numbered_ads
from .parser import parse_records
from .printer import NEW, OLD
from .values import INFINITY, UNDEFINED, RelTime

_MORE_JSON_ESCAPES = {
    # JSON allows these, but a terminal obeys them, or a reader takes them for a line's end.
    **{code: f"\\u{code:04x}" for code in (*range(127, 160), 0x2028, 0x2029)},
    # JSON cannot hold a byte that is not UTF-8.
    **dict.fromkeys(range(0xDC80, 0xDD00), "\\ufffd"),
}


def parse_ads(text: str) -> list[Ad]:
    """Parse ads: blocks of `Name = value` lines with blank lines between, or the new syntax."""
    text = text.removeprefix("\ufeff")
    if text.lstrip().startswith(("[", "{", "//", "/*")):
        return [Ad.from_tree(record) for record in parse_records(text)]
    return [ad for _, ad in numbered_ads(text.split("\n"))]


def _by_name(item: tuple[str, Stored]) -> str:
    return item[0].lower()


def format_long(ad: Ad) -> str:
    """An ad as `-long` prints it: a line for each attribute, in order of name."""
    flat = ad.copy() if ad.parent else ad
    table = flat.table
    lines = [start + _old(table[key]) for key, start in _line_starts(tuple(flat))]
    text = "\n".join([*lines, ""])
    if text.count("\n") == len(lines) and "\r" not in text and "\0" not in text:
        return text
    return "".join([f"{without_line_breaks(line)}\n" for line in lines])


@lru_cache(64)  # Most ads have the names of an earlier one.
def _line_starts(names: tuple[str, ...]) -> list[tuple[str, str]]:
    return sorted((name.lower(), f"{name} = ") for name in names)


def without_line_breaks(text: str) -> str:
    """Replace line breaks and NULs by blanks: the old syntax has no way to write them."""
    return text.replace("\n", " ").replace("\r", " ").replace("\0", " ")


def _old(value: Stored) -> str:
    """Format a value in the old syntax. This runs often, so the commonest types come first."""
    if type(value) is int:
        return str(value)
    if type(value) is str:
        return OLD.quoted(value, '"')
    return OLD.expression(value) if type(value) is Expr else OLD.value(value)


def to_json(ad: Ad, *, one_line: bool = False) -> str:
    """One element of `condor_q -json`, with no newline at its end."""
    return _json_object(ad.items(), "" if one_line else "\n")


def _json_object(items: Iterable[tuple[str, Stored]], newline: str) -> str:
    inner = newline + "  " if newline else ""
    lines = [
        f'{inner}"{_json_escape(name)}": {value if type(value) is int else _json(value, inner)}'
        for name, value in sorted(items, key=_by_name)
    ]
    return f"{{{','.join(lines)}{newline}}}"


def _json(value: Stored, newline: str) -> str:
    if isinstance(value, str):
        return f'"{_json_escape(value)}"'
    if isinstance(value, (int, float)) and abs(value) < INFINITY:
        return OLD.value(value)
    if value is UNDEFINED:
        return "null"
    match value.tree if isinstance(value, Expr) else None:
        case tree.Literal(RelTime(seconds)):
            return OLD.value(seconds)
        case tree.ListOf(members):
            inner = newline + "  " if newline else ""
            lines = [inner + _json(stored_form(member), inner) for member in members]
            return f"[{','.join(lines)}{newline}]"
        case tree.Record() as record:
            return _json_object(Ad.from_tree(record).items(), newline)
    return f'"\\/Expr({_json_escape(NEW.value(value))})\\/"'


def _json_escape(text: str) -> str:
    if text.isprintable() and '"' not in text and "\\" not in text:
        return text
    import json

    return json.dumps(text, ensure_ascii=False)[1:-1].translate(_MORE_JSON_ESCAPES)
