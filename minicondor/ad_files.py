"""Reads the ads in a file that a command line names."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from typing import IO

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.classad.long_listing import numbered_ads
from minicondor.config.source import Place, read_file, read_stream
from minicondor.errors import UserError

MAX_LISTING_BYTES = 2 << 30
MAX_LISTED_ADS = 1_000_000
_PIECE_BYTES = 1 << 20
_NARROW = "save a part of it, with -constraint"


def read_ads(name: str, cwd: str) -> list[Ad]:
    """Read the ads in a file, or in standard input for `-`. There must be at least one."""
    label, text = _read(name, cwd)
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


def read_listing(name: str, cwd: str, *, may_be_empty: bool = False) -> list[tuple[Place, Ad]]:
    """Read what a tool printed with `-long` or `-json`: the ads, and where each starts."""
    label = "standard input" if name == "-" else name
    try:
        with (
            nullcontext(sys.stdin.buffer)
            if name == "-"
            else open(os.path.join(cwd, name), "rb") as file
        ):
            ads = list(islice(_parse_listing(_pieces(file, label)), MAX_LISTED_ADS + 1))
    except OSError as error:
        raise UserError(f"cannot read {label}: {error.strerror}") from None
    except ParseError as error:
        raise UserError(
            f"{label}, line {error.line}: {error}. A listing is what -long or -json prints"
        ) from None
    if not ads and not may_be_empty:
        raise UserError(f"{label} is empty")
    if len(ads) > MAX_LISTED_ADS:
        raise UserError(f"{label} has more than the limit of {MAX_LISTED_ADS:,} ads; {_NARROW}")
    return [(Place(label, line), ad) for line, ad in ads]


def _pieces(file: IO[bytes], label: str) -> Iterator[str]:
    """A listing's text in pieces of whole lines, since a big pool's is too long to hold at once."""
    size = 0
    while data := file.read(_PIECE_BYTES):
        if b"\0" in data:
            raise UserError(f"{label} holds NUL bytes, as UTF-16 text does: save it as UTF-8 text")
        data += file.readline(MAX_LISTING_BYTES - size)
        text = data.decode("utf-8" if size else "utf-8-sig", "surrogateescape")
        size += len(data)
        if size > MAX_LISTING_BYTES:
            raise UserError(
                f"{label} is longer than the limit of {MAX_LISTING_BYTES >> 30} GiB; {_NARROW}"
            )
        yield text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _parse_listing(pieces: Iterator[str]) -> Iterator[tuple[int, Ad]]:
    first = next(pieces, "")
    pieces = chain([first], pieces)
    if re.match(r"\s*[\[{]", first):
        from minicondor.classad.json_ads import numbered_json_ads

        return numbered_json_ads("".join(pieces))
    return numbered_ads(
        chain.from_iterable(piece.removesuffix("\n").split("\n") for piece in pieces)
    )


def _read(name: str, cwd: str) -> tuple[str, str]:
    """What to call the file, and its text."""
    if name == "-":
        return "standard input", read_stream(sys.stdin.buffer, "standard input")
    return name, read_file(name, cwd)


def merged(ads: list[Ad]) -> Ad:
    """Merge ads into one, as HTCondor does where it expects one ad and finds blank lines."""
    return Ad({name: value for ad in ads for name, value in ad.items()})
