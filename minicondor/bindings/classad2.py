"""What `import classad2` gives under `minicondor run`."""

from collections.abc import Iterator

from minicondor.version import EMULATED

from . import parsing
from .ads import ClassAd, ExprTree, Value
from .enums import ParserType
from .errors import ClassAdException
from .parsing import Input, quote

__all__ = [
    "ClassAd", "ClassAdException", "ExprTree", "Parser", "ParserType", "Value", "lastError",
    "parseAds", "parseNext", "parseOne", "quote", "unquote", "version",
]  # fmt: skip

Parser = ParserType


def parseAds(input: Input, parser: int = ParserType.Auto) -> Iterator[ClassAd]:
    return map(ClassAd._of, parsing.read_all(input, parser, ValueError))


def parseOne(input: Input, parser: int = ParserType.Auto) -> ClassAd:
    return ClassAd._of(parsing.read_merged(input, parser, ValueError))


def parseNext(input: Input, parser: int = ParserType.Auto) -> ClassAd | None:
    ad = parsing.read_next(input, parser, ValueError)
    return None if ad is None else ClassAd._of(ad)


def unquote(input: str) -> str:
    return parsing.unquoted(input, ValueError)


def lastError() -> str:
    """Always empty, as each error here is raised with its message."""
    return ""


def version() -> str:
    return EMULATED
