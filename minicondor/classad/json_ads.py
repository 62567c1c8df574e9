"""Reads the ads that `-json` prints: one array of objects, or objects one after another."""

import json
import re
import sys
from collections.abc import Iterator

from . import tree
from .ad import Ad
from .expr import Stored, parse, stored_form
from .lexer import ParseError
from .values import UNDEFINED

_BETWEEN = re.compile(r"[\s,\[\]]*")


def numbered_json_ads(text: str) -> Iterator[tuple[int, Ad]]:
    """Each ad, with the line that it starts on. Raises ParseError."""
    decoder = json.JSONDecoder(strict=False)
    line, counted, end, depth = 1, 0, 0, 0
    while gap := _BETWEEN.match(text, end):
        start = gap.end()
        depth += gap[0].count("[") - gap[0].count("]")
        line, counted = line + text.count("\n", counted, start), start
        if start == len(text):
            break
        try:
            members, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise ParseError(f"this is not valid JSON: {error.msg}", error.lineno) from None
        except (RecursionError, ValueError):
            raise ParseError("this ad has a value too long or too deeply nested", line) from None
        if not isinstance(members, dict):
            raise ParseError(f"expected an ad in braces, found {text[start:end][:60]!r}", line)
        ad = Ad()
        for name, value in members.items():
            try:
                ad[name] = _stored(value)
            except (ParseError, RecursionError) as error:
                below = text.count("\n", start, max(text.find(f'"{name}"', start, end), start))
                raise ParseError(f"in {name}: {error}", line + below) from None
        yield line, ad
    if depth > 0:
        raise ParseError("the list of ads has no closing ]: the file may be cut short", line)


def _stored(value: object) -> Stored:
    """Convert a JSON value for an ad. Only lists, ads and expressions need a syntax tree."""
    if type(value) is str:
        return parse(value[6:-2]) if _is_expression(value) else sys.intern(value)
    if type(value) is bool or type(value) is float or (type(value) is int and abs(value) < 2**63):
        return value
    return stored_form(_node(value))


def _is_expression(text: str) -> bool:
    return text.startswith("/Expr(") and text.endswith(")/")


def _node(value: object) -> tree.Node:
    match value:
        case str() if _is_expression(value):
            return parse(value[6:-2]).tree
        case int() if not -(2**63) <= value < 2**63:
            return parse(str(value)).tree
        case str() | int() | float():
            return tree.Literal(value)
        case list():
            return tree.ListOf(tuple(map(_node, value)))
        case dict():
            return tree.Record(tuple(value), tuple(map(_node, value.values())))
    return tree.Literal(UNDEFINED)
