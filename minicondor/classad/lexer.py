"""Splits text into tokens, and reads string literals in the old and the new syntax."""

import re
from functools import cache
from itertools import islice

from .limits import MAX_TEXT, MAX_TOKENS
from .values import ERROR, UNDEFINED, Scalar, from_bytes, to_bytes

END = ""
KEYWORDS: dict[str, Scalar] = {"true": True, "false": False, "undefined": UNDEFINED, "error": ERROR}
_ESCAPES = {
    b"a": b"\a",
    b"b": b"\b",
    b"f": b"\f",
    b"n": b"\n",
    b"r": b"\r",
    b"t": b"\t",
    b"v": b"\v",
}


class ParseError(ValueError):
    """Text that is no expression or ad. `line` counts from 1 within that text."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@cache
def _pattern(old: bool) -> re.Pattern[str]:
    # In the old syntax a backslash escapes only a quote, and not the quote that ends the text.
    quoted = r"Q(?:[^Q\\]++|\\Q(?!\s*\Z)|\\)*+Q" if old else r"Q(?:[^Q\\]++|\\.)*+Q"
    tokens = [
        r"[A-Za-z_]\w*",
        r"-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d*)?",
        quoted.replace("Q", '"'),
        quoted.replace("Q", "'"),
        r"""["'].*|/\*.*""",
        r"=[?!]=|>>>|[=!<>]=|&&|\|\||<<|>>|.|\Z",
    ]
    blanks = r"(?:\s+|//[^\n]*|/\*.*?\*/)*+"
    return re.compile(f"{blanks}({'|'.join(tokens)})", re.ASCII | re.DOTALL)


def tokenize(text: str, old: bool) -> list[str]:
    """The tokens, ending in END. A string or comment left open is one token, up to the end."""
    return _pattern(old).findall(text)


def check_size(text: str, old: bool) -> None:
    """Refuse an expression that is past the limits, without reading more of it than they allow."""
    if len(text) > MAX_TEXT:
        raise ParseError(f"the expression is longer than {MAX_TEXT:,} characters")
    if len(text) > MAX_TOKENS and any(islice(_pattern(old).finditer(text), MAX_TOKENS, None)):
        raise ParseError(f"the expression has more than {MAX_TOKENS:,} tokens")


def line_of(text: str, old: bool, index: int) -> int:
    """The line on which a token starts."""
    match = next(islice(_pattern(old).finditer(text), index, None))
    return text.count("\n", 0, match.start(1) if match[1] else match.start()) + 1


def unquote(token: str, old: bool) -> str:
    """The text of a quoted token. Raises ValueError."""
    quote, body = token[0], token[1:-1]
    backslashes = len(body) - len(body.rstrip("\\"))
    if len(token) < 2 or token[-1] != quote or (backslashes % 2 and not old):
        raise ValueError(f"the closing {quote} is missing")
    if old:
        body = body.replace("\\" + quote, quote)
    elif "\\" in body:
        body = from_bytes(re.sub(rb"(?s)\\([0-3][0-7]{2}|[0-7]{1,2}|.)", _escape, to_bytes(body)))
    if "\0" in body:
        raise ValueError("a string cannot hold a NUL character")
    return body if body.isascii() else from_bytes(to_bytes(body))


def _escape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8)]) if code[0] in b"01234567" else _ESCAPES.get(code, code)
