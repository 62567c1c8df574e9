"""The format numbers of a pool's databases, upgrading older ones, and refusing newer ones."""

import os
from contextlib import suppress

from minicondor.errors import UserError

UPGRADES: dict[str, list[str]] = {
    "queue": [],
    "priorities": ["ALTER TABLE accounts ADD COLUMN floor INTEGER DEFAULT 0;"],
}
"""For each database, what takes format 1 to 2, 2 to 3, and so on."""
FORMATS = {name: len(steps) + 1 for name, steps in UPGRADES.items()}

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
