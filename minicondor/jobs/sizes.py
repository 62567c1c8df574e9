"""How much room a job's files take."""

import os
from contextlib import suppress


def size_kib(path: str) -> int | None:
    """The size of a file or a whole folder; None if it is not there."""
    count = _bytes(path)
    return None if count is None else (count + 1023) // 1024


def _bytes(path: str) -> int | None:
    try:
        if not os.path.isdir(path):
            return os.stat(path).st_size
    except OSError:
        return None
    # Before Python 3.12, `os.walk` recurses once for each level.
    total, folders = 0, [path]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif os.path.isfile(entry):
                    total += entry.stat().st_size
    return total
