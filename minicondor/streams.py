"""A command's standard streams."""

import os
import sys


def ready_streams(encoding: str | None, errors: str) -> None:
    """Make output safe for any text, and stand /dev/null in for a stream that was closed."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding=encoding, errors=errors)  # type: ignore[union-attr]
