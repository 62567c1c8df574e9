"""Runs HTCondor's regular expressions, which are PCRE's and match bytes, on Python's `re`."""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

from .limits import (
    MAX_REGEX_LENGTH,
    MAX_REGEX_SECONDS,
    MAX_RUNAWAY_REGEX_SECONDS,
    MAX_STEPS,
    Exhausted,
)
from .regex_timer import timed_search
from .run import Evaluation
from .values import to_bytes

_STEPS_PER_SEARCH = 20
_runaways: set[int] = set()
"""The hashes of the patterns that have run out of time."""
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
_CLASSES = {
    b"alnum": rb"a-zA-Z0-9",
    b"alpha": rb"a-zA-Z",
    b"ascii": rb"\x00-\x7f",
    b"blank": rb" \t",
    b"cntrl": rb"\x00-\x1f\x7f",
    b"digit": rb"0-9",
    b"graph": rb"!-~",
    b"lower": rb"a-z",
    b"print": rb" -~",
    b"punct": rb"!-/:-@\[-`{-~",
    b"space": rb"\s",
    b"upper": rb"A-Z",
    b"word": rb"\w",
    b"xdigit": rb"0-9a-fA-F",
}
_SPELLINGS = {
    rb"\z": rb"\Z",
    rb"\Z": rb"(?=\n?\Z)",
    rb"\h": rb"[ \t]",
    rb"\H": rb"[^ \t]",
    rb"\R": rb"(?:\r\n|[\n-\r])",
    rb"\N": rb"[^\n]",
    rb"\e": rb"\x1b",
    rb"\E": b"",
    rb"\p{L}": rb"[a-zA-Z]",
    rb"\p{Lu}": rb"[A-Z]",
    rb"\p{Ll}": rb"[a-z]",
    rb"\p{N}": rb"[0-9]",
}
_PIECE = re.compile(
    rb"\\Q(?P<literal>.*?)(?:\\E|\Z)|\\k<(?P<again>\w+)>|\\p\{\w+\}|\\."
    rb"|(?P<set>\[\^?+\]?+(?:\[:\w+:\]|\\.|[^]])*+\]?)"
    rb"|\(\?<(?P<group>\w+)>|\(\?(?P<flags>[-imsx]+)\)|.",
    re.DOTALL,
)


@lru_cache(256)
def compile_regex(pattern: str, options: str) -> re.Pattern[bytes] | None:
    """Compile a PCRE pattern. None if it is bad, or uses something that `re` lacks."""
    if len(pattern) > MAX_REGEX_LENGTH:
        return None
    flags = sum(flag for letter, flag in _FLAGS.items() if letter in options)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(b"".join(_translate(to_bytes(pattern))), flags)
    except (re.error, OverflowError, ValueError):
        return None


def _translate(pattern: bytes) -> Iterator[bytes]:
    # PCRE's (?i) holds to the end of its group. Python needs it to enclose each alternative.
    switched: list[list[bytes]] = [[]]
    for match in _PIECE.finditer(pattern):
        piece = match[0]
        if match["flags"]:
            switched[-1].append(b"(?%s:" % match["flags"])
            yield switched[-1][-1]
        elif piece == b"|":
            yield b")" * len(switched[-1]) + piece + b"".join(switched[-1])
        elif piece == b")":
            if len(switched) == 1:
                raise re.error("unbalanced parenthesis")
            yield b")" * len(switched.pop()) + piece
        elif piece[:1] == b"(":
            switched.append([])
            yield b"(?P<%s>" % match["group"] if match["group"] else piece
        else:
            yield _respell(match)
    yield b")" * len(switched[0])


def _respell(match: re.Match[bytes]) -> bytes:
    if match["literal"] is not None:
        return re.escape(match["literal"])
    if match["again"]:
        return b"(?P=%s)" % match["again"]
    if match["set"]:
        return re.sub(rb"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], rb"\q"), match[0])
    return _SPELLINGS.get(match[0], match[0])


def search(
    regex: re.Pattern[bytes], data: bytes, run: Evaluation, at: int = 0
) -> re.Match[bytes] | None:
    """The first match. Runaway backtracking is stopped, as by PCRE's match limit."""
    pattern, size = regex.pattern, len(data) - at
    choices = len(pattern) - len(pattern.translate(None, b"*+?{|"))
    repeats_a_group = any(mark in pattern for mark in (b")*", b")+", b"){")) or regex.flags & re.X
    is_small = (
        not repeats_a_group and choices < 8 and len(pattern) * (size + 2) ** (choices + 1) < 1e6
    )
    if is_small:
        run.spend(_STEPS_PER_SEARCH)
        return regex.search(data, at)
    seconds = MAX_RUNAWAY_REGEX_SECONDS if hash(regex) in _runaways else MAX_REGEX_SECONDS
    try:
        match, took = timed_search(regex, data, at, seconds)
    except TimeoutError:
        _runaways.add(hash(regex))
        raise Exhausted from None
    # Only a slow search is charged by the clock, so that ordinary results never depend on it.
    run.spend(_STEPS_PER_SEARCH + MAX_STEPS // 200 * int(took * 1000))
    return match
