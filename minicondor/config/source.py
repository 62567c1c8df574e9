"""Turns a file, or a command's output, into the logical lines of a config or submit file."""

import os
import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import IO, NamedTuple

from minicondor.errors import UserError

_USUAL_BYTES = 1 << 14
MAX_FILE_BYTES = 32 << 20
BLANKS = " \t\r\n\f\v"
"""What HTCondor trims. `str.strip()` would also take a no-break space, which it keeps."""


class Place(NamedTuple):
    source: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}" if self.line else self.source


class Source:
    """Iterates over trimmed lines, continuations joined, without comments and blank lines."""

    def __init__(self, name: str, text: str, warnings: list[str]) -> None:
        self.name = name
        self.blank: Place | None = None
        """The last blank line that was skipped."""
        self.inner_comments: list[Place] = []
        """The comments within a continued line that do not themselves end with a backslash."""
        self._rows = enumerate(split_rows(name, text, warnings), 1)

    def __iter__(self) -> Iterator[tuple[Place, str]]:
        return self

    def __next__(self) -> tuple[Place, str]:
        first = 0
        pieces: list[str] = []
        for number, row in self._rows:
            if row.startswith("#"):
                if pieces and not row.endswith("\\"):
                    self.inner_comments.append(Place(self.name, number))
                continue
            if not (row or pieces):
                self.blank = Place(self.name, number)
                continue
            first = first or number
            pieces.append(row.removesuffix("\\"))
            if not row.endswith("\\"):
                break
        if not first:
            raise StopIteration
        return Place(self.name, first), "".join(pieces)


def split_rows(name: str, text: str, warnings: list[str]) -> list[str]:
    """Every physical line, trimmed."""
    if "\0" in text:
        raise UserError(f"{name} holds NUL bytes, as UTF-16 text does: save it as UTF-8 text")
    if text.startswith("\ufeff"):
        text = text[1:]
        warnings.append(
            f"{name}, line 1: the file starts with a byte-order mark, which HTCondor would take "
            "as part of the first word: save it as UTF-8 without one"
        )
    if "\r" in text.rstrip() and "\n" not in text:
        text = text.replace("\r", "\n")
        warnings.append(
            f"{name}: lines end with a carriage return alone, so HTCondor would see one long "
            "line: save the file with Unix line ends"
        )
    return [row.strip(BLANKS) for row in text.removesuffix("\n").split("\n")] if text else []


def split_list(text: str) -> list[str]:
    """The words of a list, which commas or blanks separate."""
    return re.findall(r"[^,\s]+", text)


def read_stream(stream: IO[bytes], name: str) -> str:
    data = stream.read(_USUAL_BYTES)
    if len(data) == _USUAL_BYTES:  # To ask for more takes as much memory, however short the file.
        data += stream.read(MAX_FILE_BYTES)
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{name} is longer than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data.decode("utf-8", "surrogateescape")


def read_file(name: str, cwd: str) -> str:
    try:
        with open(os.path.join(cwd, name), "rb") as stream:
            return read_stream(stream, name)
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None


def read_shipped(name: str) -> str:
    """One of the config files that are installed with the package."""
    return read_file(name, import_module("minicondor.configs").__path__[0])


def read_command(command: str, cwd: str, environ: Mapping[str, str], warnings: list[str]) -> str:
    """What a command prints. As in HTCondor, no shell runs it, and its failure is not an error."""
    import subprocess

    from minicondor.jobs.words import split_command

    words = split_command(command)
    try:
        process = subprocess.Popen(words or [""], cwd=cwd, env=environ, stdout=subprocess.PIPE)
    except OSError as error:
        raise UserError(f"cannot run {command!r}: {error.strerror}") from None
    with process:
        assert process.stdout is not None
        try:
            text = read_stream(process.stdout, f"the output of {command!r}")
        except UserError:
            process.kill()
            raise
    if process.returncode:
        warnings.append(f"the command {command!r} failed with status {process.returncode}")
    return text
