"""Parses an expression that a user wrote in a submit file or a transform."""

from minicondor.classad import Expr, ParseError, parse
from minicondor.errors import UserError

from .reader import trailing_comment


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
        raise UserError(f"it must be {wanted} ({error}){hint}") from None
