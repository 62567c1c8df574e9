"""An expression from the command line, and the ways to print it for an ad."""

from minicondor.classad import Ad, Value, evaluate, unparse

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
        return str(value) if type(value) in (str, int) else unparse(value, old=True)

    def quoted(self, ad: Ad) -> str:
        return unparse(self.value(ad), old=True)

    def raw(self, ad: Ad) -> str:
        if self.attribute is None:
            return unparse(self.expr, old=True)
        return unparse(ad[self.attribute], old=True) if self.attribute in ad else "undefined"

    def width(self, ad: Ad) -> int:
        """How wide HTCondor makes the value's column, which is not always the printed width."""
        value = self.value(ad)
        if type(value) is float:
            return len(f"{value:.15E}")
        return len(str(value)) if type(value) in (str, int) else 0
