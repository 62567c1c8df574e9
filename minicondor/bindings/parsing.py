"""Reading ads from text and files, for both versions of the `classad` module."""

from typing import IO

from minicondor import classad
from minicondor.classad import Ad
from minicondor.classad.json_ads import numbered_json_ads
from minicondor.classad.values import from_bytes

from .errors import raising, require, warn_once
from .lacking import refuse

Input = str | IO[str] | IO[bytes]


def _decoded(text: str | bytes) -> str:
    return text if isinstance(text, str) else from_bytes(text)


def read_all(input: Input, parser: int, error: type[Exception]) -> list[Ad]:
    if not (isinstance(input, str) or hasattr(input, "read")):
        raise error(f"ads are parsed from a string or a file, not from {input!r}")
    syntax = getattr(parser, "name", "Auto")
    if syntax == "XML":
        refuse("the XML parser")
    text = input if isinstance(input, str) else _decoded(input.read())
    if text.strip() and syntax == ("Old" if text.lstrip().startswith("[") else "New"):
        warn_once(f"HTCondor's own {syntax} parser cannot read this text: leave out the parser")
    with raising(error):
        if syntax == "JSON":
            return [ad for _, ad in numbered_json_ads(text)]
        return classad.parse_ads(text)


def read_merged(input: Input, parser: int, error: type[Exception]) -> Ad:
    return Ad({name: value for ad in read_all(input, parser, error) for name, value in ad.items()})


def read_next(input: Input, parser: int, error: type[Exception]) -> Ad | None:
    """Read the next ad, and no more of a file than the line that ends it."""
    if isinstance(input, str):
        return next(iter(read_all(input, parser, error)), None)
    text = ""
    while line := _decoded(input.readline()):
        text += line
        bracketed = text.lstrip().startswith("[")
        if line.rstrip().endswith("]") if bracketed else not line.strip():
            try:
                if ads := read_all(text, parser, error):
                    return ads[0]
            except error:
                # The bracket may have closed only a part of the ad.
                if not bracketed:
                    raise
    return read_next(text, parser, error)


def quote(input: str) -> str:
    require(input, str, "what is quoted")
    return classad.quote(input)


def unquoted(input: str, error: type[Exception]) -> str:
    with raising(error):
        value = classad.parse(input).stored()
    if not isinstance(value, str):
        raise error(f"{input!r} is not a quoted ClassAd string")
    return value
