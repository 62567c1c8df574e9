"""What submit asks of the file system. It only looks, and looks at each path once."""

import os
from contextlib import suppress
from functools import cache


class FileChecks:
    def __init__(self, *, real: bool) -> None:
        """Unless `real`, as when jobs are simulated, every file exists and is small."""
        self.size = cache(_size if real else lambda path: 1)
        """The size in KiB of a file or a whole folder; None if it is not there."""
        self.is_folder = cache(os.path.isdir if real else lambda path: True)
        self.is_writable = cache(_is_writable if real else lambda path: True)
        self.first_line = cache(_first_line if real else lambda path: None)


def _size(path: str) -> int | None:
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


def _is_writable(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


def _first_line(path: str) -> bytes | None:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return file.readline(1024)
