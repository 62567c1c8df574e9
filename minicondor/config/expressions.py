"""Parses an expression that a user wrote in a submit file or a transform."""

from minicondor.classad import Ad, Expr, ParseError, parse, parse_ads
from minicondor.errors import UserError

from .reader import trailing_comment
from .values import Config, remembered


class Unparsable(UserError):
    """Text that is no ClassAd expression."""


def expression(text: str, wanted: str = "a ClassAd expression") -> Expr:
    try:
        return parse(text, old=True)
    except ParseError as error:
        hint = ""
        if trailing_comment(text):
            hint = ". A comment needs its own line"
        elif set(text) & set("\u201c\u201d\u2018\u2019"):
            hint = '. Use straight quotes: "'
        elif text.replace(" ", "").isalpha():
            hint = ". Put text in double quotes"
        raise Unparsable(f"it must be {wanted} ({error}){hint}") from None


@remembered
def transform_ad(config: Config, knob: str) -> Ad | ParseError:
    """A transform that is written as a ClassAd, or what is wrong with it."""
    try:
        return parse_ads(config.text(knob))[0]
    except ParseError as error:
        return error
