"""Whole ads as text: the `-long` listing, the new syntax and JSON."""

from . import tree
from .ad import Ad
from .expr import parse, stored_form
from .lexer import ParseError
from .parser import parse_records
from .printer import NEW, OLD
from .values import INFINITY, UNDEFINED


def parse_ads(text: str) -> list[Ad]:
    """Blocks of `Name = value` lines with blank lines between, or ads in the new syntax."""
    text = text.removeprefix("\ufeff")
    if text.lstrip().startswith(("[", "{", "//", "/*")):
        return [
            Ad(dict(zip(names, map(stored_form, members), strict=True)))
            for names, members in parse_records(text)
        ]
    ads = [Ad()]
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        # The tools head a listing with "-- Schedd: ...", and history files end an ad with "***".
        if not line or line.startswith(("-- ", "***")):
            if ads[-1]:
                ads.append(Ad())
        elif not line.startswith("#"):
            name, equals, value = line.partition("=")
            name = name.rstrip()
            if not (equals and name.isascii() and name.replace(".", "_").isidentifier()):
                raise ParseError(f"expected Name = value, found {line[:60]!r}", number)
            try:
                ads[-1][name] = parse(value.lstrip(), old=True)
            except ParseError as error:
                raise ParseError(f"in {name}: {error}", number) from None
    return [ad for ad in ads if ad]


def format_long(ad: Ad) -> str:
    items = sorted(ad.items(), key=lambda item: item[0].lower())
    return "".join([f"{name} = {OLD.value(value)}\n" for name, value in items])


def to_json(ad: Ad) -> str:
    """One element of `condor_q -json`, with no newline at its end."""
    return _json(ad.tree, "\n")


def _json(node: tree.Node, newline: str) -> str:
    inner = newline + "  "
    match node:
        case tree.Literal(str(text)):
            return f'"{_json_escape(text)}"'
        case tree.Literal(value) if value is UNDEFINED:
            return "null"
        case tree.Literal(int(value) | float(value)) if abs(value) < INFINITY:
            return OLD.value(value)
        case tree.ListOf(members):
            return f"[{','.join([inner + _json(each, inner) for each in members])}{newline}]"
        case tree.Record(names, members):
            items = sorted(zip(names, members, strict=True), key=lambda item: item[0].lower())
            lines = [f'{inner}"{_json_escape(name)}": {_json(each, inner)}' for name, each in items]
            return f"{{{','.join(lines)}{newline}}}"
    return f'"\\/Expr({_json_escape(NEW.node(node))})\\/"'


def _json_escape(text: str) -> str:
    import json

    return json.dumps(text, ensure_ascii=False)[1:-1]
