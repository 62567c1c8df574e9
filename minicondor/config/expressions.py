"""Parses and joins the expressions that a user wrote in a submit file or a transform."""

from minicondor.classad import Ad, Expr, ParseError, parse, parse_ads, tree, unparse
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


def operand(condition: Expr, operator: str) -> str:
    """An expression's text for joining with `&&` or `||`, in parentheses if it needs them."""
    node, text = condition.tree, unparse(condition, old=True)
    is_or = isinstance(node, tree.Chain) and node.operators[0] == "||"
    is_looser = isinstance(node, tree.Conditional | tree.Elvis) or (is_or and operator == "&&")
    return f"({text})" if is_looser else text


@remembered
def transform_ad(config: Config, knob: str) -> Ad | ParseError:
    """A transform that is written as a ClassAd, or what is wrong with it."""
    try:
        return parse_ads(config.text(knob))[0]
    except ParseError as error:
        return error
