"""What submit asks of the file system. It only looks, and looks at each path once."""

import os
import re
from contextlib import suppress
from functools import cache

_SYMBOLS_END = 2**24
"""A program names the functions that it imports before its code, and so within this many bytes."""


class FileChecks:
    def __init__(self, *, real: bool) -> None:
        """Unless `real`, as when jobs are simulated, every file exists and is small."""
        self.size = cache(_size if real else lambda path: 1)
        """The size in KiB of a file or a whole folder; None if it is not there."""
        self.is_folder = cache(os.path.isdir if real else lambda path: True)
        self.is_writable = cache(_is_writable if real else lambda path: True)
        self.first_line = cache(_first_line if real else lambda path: None)
        self.is_mpi_program = cache(_is_mpi_program if real else lambda path: False)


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


def _is_mpi_program(path: str) -> bool:
    """Whether a file is a compiled program that calls MPI_Init, in C or in Fortran."""
    if not (_first_line(path) or b"").startswith(b"\x7fELF"):
        return False
    with open(path, "rb") as file:
        return bool(re.search(rb"\0(MPI_Init|mpi_init)(_thread)?_?\0", file.read(_SYMBOLS_END)))
