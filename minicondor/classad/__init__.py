"""The ClassAd language: parse, compile, evaluate and print. It imports nothing else of ours."""

from .ad import Ad
from .evaluation import Reads, evaluate, trace
from .expr import Expr, Stored, parse
from .formats import format_long, parse_ads, to_json
from .lexer import ParseError
from .printer import quote, unparse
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
