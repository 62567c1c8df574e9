"""Reads the ads in a file that a command line names."""

import sys

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.config.source import read_file, read_stream
from minicondor.errors import UserError


def read_ads(name: str, cwd: str) -> list[Ad]:
    """At least one ad. `-` is standard input."""
    label = "standard input" if name == "-" else name
    text = read_stream(sys.stdin.buffer, label) if name == "-" else read_file(name, cwd)
    if text.startswith("\ufeff"):
        print(
            f"WARNING: {label}, line 1: HTCondor would take the byte-order mark as part of the "
            "first name: save the file as UTF-8 without one",
            file=sys.stderr,
        )
    try:
        ads = parse_ads(text)
    except ParseError as error:
        raise UserError(f"{label}, line {error.line}: {error}") from None
    if not ads:
        raise UserError(f"{label} is empty")
    return ads


def merged(ads: list[Ad]) -> Ad:
    """Where one ad is expected, HTCondor reads on past blank lines."""
    return Ad({name: value for ad in ads for name, value in ad.items()})
