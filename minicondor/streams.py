"""A command's standard streams."""

import os
import sys


def ready_streams(encoding: str | None, errors: str) -> None:
    """Set how output is encoded, and open /dev/null in place of any closed stream."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding=encoding, errors=errors)  # type: ignore[union-attr]
