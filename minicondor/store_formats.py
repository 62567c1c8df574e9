"""The format numbers of a pool's databases, and refusing those of a newer release."""

import os
from contextlib import suppress

from minicondor.errors import UserError

FORMATS = {"queue": 1, "priorities": 1}

_MAGIC = b"SQLite format 3\0"
_USER_VERSION = slice(60, 64)


def refuse_newer(path: str, found: int, known: int) -> None:
    if found > known:
        raise UserError(
            f"{path} has format {found}, and this minicondor knows formats up to {known}; "
            "upgrade minicondor, or use another folder"
        )


def check_formats(spool: str) -> None:
    """Refuse a spool folder whose databases a newer release has written.

    It reads only the files' headers, because SQLite writes beside a database even to read it.
    """
    for name, known in FORMATS.items():
        path = os.path.join(spool, f"{name}.sqlite")
        with suppress(OSError), open(path, "rb") as file:
            header = file.read(_USER_VERSION.stop)
            if header.startswith(_MAGIC):
                refuse_newer(path, int.from_bytes(header[_USER_VERSION]), known)
