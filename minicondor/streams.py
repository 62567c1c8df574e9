"""A command's standard streams, and making users' text safe to print on them."""

import os
import sys

_LINE_BREAKS = dict.fromkeys(map(ord, "\n\v\f\r\x85\u2028\u2029"), " ")
_CONTROLS = dict.fromkeys([*range(9), *range(14, 32), *range(127, 160)], "?") | _LINE_BREAKS
# Text is decoded with surrogateescape, which puts each byte that is not UTF-8 in this range.
_CONTROLS_AND_BYTES = _CONTROLS | dict.fromkeys(range(0xDC80, 0xDD00), "?")


def ready_streams(encoding: str | None, errors: str) -> None:
    """Set how output is encoded, and open /dev/null in place of any closed stream."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding=encoding, errors=errors)  # type: ignore[union-attr]


def printable(text: str, *, keep_bytes: bool = False) -> str:
    """Make one line of text, of the same length, that a terminal shows and does not obey.

    A line break becomes a blank, and any other control character but a tab becomes `?`. So does a
    byte that is not UTF-8, unless `keep_bytes`.
    """
    if text.isprintable():
        return text
    return text.translate(_CONTROLS if keep_bytes else _CONTROLS_AND_BYTES)


def printable_lines(text: str) -> str:
    """Like `printable`, but keep the newlines."""
    if text.replace("\n", "").isprintable():
        return text
    return "\n".join(map(printable, text.split("\n")))


def note(text: str) -> None:
    """Tell the user something on standard error."""
    print(printable_lines(text), file=sys.stderr)


def warn(text: str) -> None:
    note(f"WARNING: {text}")
