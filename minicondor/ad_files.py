"""Reads the ads in a file that a command line names."""

import re
import sys

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.classad.formats import numbered_ads
from minicondor.config.source import Place, read_file, read_stream
from minicondor.errors import UserError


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


def read_listing(name: str, cwd: str) -> list[tuple[Place, Ad]]:
    """The ads that a tool printed with `-long` or `-json`, at least one, and where each starts."""
    label, text = _read(name, cwd)
    if "\0" in text:
        raise UserError(f"{label} holds NUL bytes, as UTF-16 text does: save it as UTF-8 text")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        if re.match(r"\s*[\[{]", text):
            from minicondor.classad.json_ads import numbered_json_ads

            ads = list(numbered_json_ads(text))
        else:
            ads = numbered_ads(text)
    except ParseError as error:
        raise UserError(
            f"{label}, line {error.line}: {error}. A listing is what -long or -json prints"
        ) from None
    if not ads:
        raise UserError(f"{label} is empty")
    return [(Place(label, line), ad) for line, ad in ads]


def _read(name: str, cwd: str) -> tuple[str, str]:
    """What to call the file, and its text."""
    if name == "-":
        return "standard input", read_stream(sys.stdin.buffer, "standard input")
    return name, read_file(name, cwd)


def merged(ads: list[Ad]) -> Ad:
    """Merge ads into one, as HTCondor does where it expects one ad and finds blank lines."""
    return Ad({name: value for ad in ads for name, value in ad.items()})
