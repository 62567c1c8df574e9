"""An expression from the command line, and the ways to print it for an ad.

Control characters are replaced. Bytes that are not UTF-8 stay, as scripts read file names this way.
"""

from minicondor.classad import Ad, Expr, Value, evaluate, unparse
from minicondor.streams import printable

from .choice import expression


class PrintedExpr:
    def __init__(self, flag: str, text: str) -> None:
        self.expr = expression(flag, text)
        self.references = sorted(self.expr.references())
        self.attribute = text if [text.lower()] == self.references else None
        """The attribute's name, if the expression is only that."""

    def value(self, ad: Ad) -> Value:
        return ad.eval(self.attribute) if self.attribute else evaluate(self.expr, ad)

    def plain(self, ad: Ad) -> str:
        value = self.value(ad)
        if type(value) is int:
            return str(value)
        return printable(value, keep_bytes=True) if type(value) is str else _unparsed(value)

    def quoted(self, ad: Ad) -> str:
        return _unparsed(self.value(ad))

    def raw(self, ad: Ad) -> str:
        if self.attribute is None:
            return _unparsed(self.expr)
        return _unparsed(ad[self.attribute]) if self.attribute in ad else "undefined"

    def width(self, ad: Ad) -> int:
        """How wide HTCondor makes the value's column, which is not always the printed width."""
        value = self.value(ad)
        if type(value) is float:
            return len(f"{value:.15E}")
        return len(str(value)) if type(value) in (str, int) else 0


def _unparsed(value: Value | Expr) -> str:
    return printable(unparse(value, old=True), keep_bytes=True)
