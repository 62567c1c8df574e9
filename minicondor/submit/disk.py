"""What submit asks of the file system. It only looks, and looks at each path once."""

import os
from functools import cache


class Disk:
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
    files = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return sum(_bytes(file) or 0 for file in files)


def _is_writable(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


def _first_line(path: str) -> bytes | None:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return file.readline(1024)
