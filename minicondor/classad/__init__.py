"""The ClassAd language: parse, compile, evaluate and print. It imports nothing else of ours.

A tool that only reads attributes needs no syntax, so the parser and the printer load on first use.
"""

from typing import TYPE_CHECKING

from .ad import Ad
from .evaluation import Reads, evaluate, trace
from .expr import Expr, Stored, parse
from .lexer import ParseError
from .values import ERROR, UNDEFINED, ListValue, Value, is_true
from .world import sources

__all__ = [
    "ERROR",
    "UNDEFINED",
    "Ad",
    "Expr",
    "ListValue",
    "ParseError",
    "Reads",
    "Stored",
    "Value",
    "evaluate",
    "format_long",
    "is_true",
    "parse",
    "parse_ads",
    "quote",
    "sources",
    "to_json",
    "trace",
    "unparse",
]

if TYPE_CHECKING:
    from .formats import format_long, parse_ads, to_json
    from .printer import quote, unparse
else:

    def __getattr__(name):
        if name in ("format_long", "parse_ads", "to_json"):
            from . import formats as module
        elif name in ("quote", "unparse"):
            from . import printer as module
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(module, name)
