"""The FORMAT of `-format FORMAT EXPR`: C's escapes, and one conversion, printf's or HTCondor's."""

import math
import re

from minicondor.classad import Ad
from minicondor.errors import UserError

from .printed_expr import PrintedExpr
from .table import date, duration

MAX_WIDTH = 9999

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.S)
_LETTERS = dict(zip("abfnrtv\\'\"?", "\a\b\f\n\r\t\v\\'\"?", strict=True))
_CONVERSION = re.compile(r"%%|%([-+ #0]*)([0-9]*)(\.[0-9]*)?[hlLqjzt]*([diuoxXceEfFgGsvVrRTY])")


class Format:
    def __init__(self, form: str) -> None:
        text = unescaped(form)
        conversions = [found for found in _CONVERSION.finditer(text) if found[4]]
        if len(conversions) > 1:
            raise UserError(f"-format {form!r} has several conversions; give each its own -format")
        self._kind = ""
        before, after = text, ""
        if conversions:
            found = conversions[0]
            flags, width, precision, self._kind = found.groups("")
            if max(len(width), len(precision) - 1) > len(str(MAX_WIDTH)):
                raise UserError(f"-format {form!r} has a width or precision above {MAX_WIDTH}")
            self._spec = f"%{flags}{width}{precision}"
            self._width = int(width or 0)
            before, after = text[: found.start()], text[found.end() :]
        self._before, self._after = before.replace("%%", "%"), after.replace("%%", "%")

    def apply(self, term: PrintedExpr, ad: Ad) -> str:
        converted = self.convert(term, ad)
        # A value that does not suit the conversion takes the text around it away too.
        return " " * self._width if converted is None else converted

    def convert(self, term: PrintedExpr, ad: Ad) -> str | None:
        """None if the value does not suit the conversion."""
        if not self._kind:
            return self._before
        converted = self._text(term, ad) if self._kind in "svVrR" else self._number(term, ad)
        if converted is None or self._kind in "TY":
            return converted
        return self._before + converted + self._after

    def _text(self, term: PrintedExpr, ad: Ad) -> str | None:
        if self._kind == "V":
            text = term.quoted(ad)
        elif self._kind == "v" or (self._kind == "s" and isinstance(term.value(ad), str)):
            text = term.plain(ad)
        elif self._kind != "s" or (term.attribute and term.attribute in ad):
            text = term.raw(ad)
        else:
            return None
        return f"{self._spec}s" % text

    def _number(self, term: PrintedExpr, ad: Ad) -> str | None:
        value = term.value(ad)
        if not isinstance(value, int | float):
            return None
        form = self._spec + self._kind
        if self._kind in "eEfFgG":
            return form % value
        if not math.isfinite(value):
            return None
        whole = int(value)
        if self._kind == "T":
            return duration(whole).rjust(12 if whole >= 0 else 0)
        if self._kind == "Y":
            return date(whole)
        if self._kind == "c":
            return form % (whole % 128)
        return form % (whole % 2**32 if whole < 0 and self._kind in "uoxX" else whole)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_unescape, text)


def _unescape(found: re.Match[str]) -> str:
    octal, hexadecimal, letter = found.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    code = int(octal, 8) % 256 if octal else int(hexadecimal, 16)
    return bytes([code]).decode("utf-8", "surrogateescape")
