"""classad_eval: evaluates ClassAd expressions, in an ad that its arguments build up."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from minicondor.classad import Ad, ParseError, evaluate, parse, parse_ads, unparse
from minicondor.errors import UserError
from minicondor.streams import warn

if TYPE_CHECKING:
    from minicondor.client.session import Session

USAGE = """\
usage: mc_classad_eval [OPTION | ASSIGNMENT | EXPRESSION]...

Print the value of each expression. Arguments take effect from left to right, and an assignment
('a = 1; b = a + 1' or '[a = 1]') changes the ad in which later expressions are evaluated.

  -file FILE, -my-file FILE   start again from the first ad in FILE
  -target-file FILE           take the first ad in FILE as TARGET
  -quiet                      do not print the ad before an expression when it has changed
  -debug                      accepted, and has no effect
  -help                       print this text"""


def main(arguments: list[str], session: Session) -> int:
    my, target = Ad(), None
    quiet, changed = False, True
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-help", "--help", "-h"):
            print(USAGE)
            break
        if argument == "-quiet":
            quiet = True
        elif argument == "-debug":
            warn("-debug has no effect in minicondor")
        elif argument in ("-file", "-my-file"):
            my = _read_ad(argument, next(remaining, None))
        elif argument == "-target-file":
            target = _read_ad(argument, next(remaining, None))
        elif (assignments := _assignments(argument)) is not None:
            my.update(assignments)
            changed = True
        else:
            if changed and not quiet:
                print(unparse(my))
            changed = False
            try:
                print(unparse(evaluate(parse(argument), my, target)))
            except ParseError as error:
                message = f"{argument[:200]!r} is neither an ad nor an expression: {error}"
                raise UserError(message) from None
    return 0


def _assignments(text: str) -> Ad | None:
    """The ad that new-syntax text spells, with or without its brackets."""
    for candidate in text, f"[{text}]":
        with suppress(ParseError):
            if candidate.lstrip().startswith("["):
                return parse_ads(candidate)[0]
    return None


def _read_ad(flag: str, path: str | None) -> Ad:
    if path is None:
        raise UserError(f"{flag} needs a file name")
    from minicondor.config.source import read_file

    text = read_file(path, ".").removeprefix("\ufeff")
    try:
        ad = _assignments(text)
        return next(iter(parse_ads(text)), Ad()) if ad is None else ad
    except ParseError as error:
        raise UserError(f"{path}, line {error.line}: {error}") from None
