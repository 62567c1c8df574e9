"""What submit asks of the file system. It only looks, and looks at each path once."""

import os
import re
from functools import cache

from minicondor.jobs.sizes import size_kib

_SYMBOLS_END = 2**24
"""A program names the functions that it imports before its code, and so within this many bytes."""


class FileChecks:
    def __init__(self, *, real: bool) -> None:
        """Unless `real`, as when jobs are simulated, every file exists and is small."""
        self.size = cache(size_kib if real else lambda path: 1)
        """The size in KiB of a file or a whole folder; None if it is not there."""
        self.is_folder = cache(os.path.isdir if real else lambda path: True)
        self.is_writable = cache(_is_writable if real else lambda path: True)
        self.first_line = cache(_first_line if real else lambda path: None)
        self.is_mpi_program = cache(_is_mpi_program if real else lambda path: False)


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
