"""Ads in HTCondor's XML, as `-xml` listings and `log_xml` logs have them."""

from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from . import tree
from .ad import Ad
from .expr import Expr, Stored, stored_form
from .printer import NEW
from .values import ERROR, UNDEFINED

Members = Iterable[tuple[str, Any]]
"""Each value is a Stored, or an Ad."""


def _as_in_source(text: str) -> str:
    return NEW.quoted(text, '"')[1:-1].replace('\\"', '"')


def to_xml(members: Members, spell: Callable[[str], str] = _as_in_source, indent: str = "") -> str:
    """One `<c>` element, with no newline at its end. `spell` gives a string's characters."""
    inner = indent + "    "
    lines = (
        f'{inner}<a n="{escape(name)}">{_value(value, spell, inner)}</a>\n'
        for name, value in members
    )
    return f"<c>\n{''.join(lines)}{indent}</c>"


def _value(value: Stored | Ad, spell: Callable[[str], str], indent: str) -> str:
    if isinstance(value, Ad):
        return to_xml(value.items(), spell, indent)
    if value is UNDEFINED or value is ERROR:
        return "<un/>" if value is UNDEFINED else "<er/>"
    match value.tree if isinstance(value, Expr) else value:
        case bool():
            return f'<b v="{"t" if value else "f"}"/>'
        case int():
            return f"<i>{value}</i>"
        case float(number):
            return f"<r>{number:.15E}</r>" if number else "<r>0.0</r>"
        case str(text):
            return f"<s>{escape(spell(text), quote=False)}</s>"
        case tree.ListOf(members):
            return f"<l>{''.join(_value(stored_form(each), spell, indent) for each in members)}</l>"
        case tree.Record() as record:
            pairs = Ad.from_tree(record).items()
            return to_xml(sorted(pairs, key=lambda pair: pair[0].lower()), spell, indent)
    return f"<e>{escape(NEW.value(value), quote=False)}</e>"
