"""Reads a live pool's logs back, merged in order of time."""

import json
import os
from contextlib import suppress

from .rendering import LogLine


class LogFiles:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._offsets: dict[int, int] = {}

    def read(self) -> list[LogLine]:
        """The entries written since the last call."""
        entries: list[LogLine] = []
        for name in sorted(os.listdir(self._folder)):
            if name.endswith((".log", ".log.1")):
                with suppress(FileNotFoundError):
                    entries += self._read(os.path.join(self._folder, name))
        return sorted(entries, key=lambda entry: entry["time"])

    def _read(self, path: str) -> list[LogLine]:
        entries = []
        with open(path, "rb") as file:
            # Rotation renames a file, so it is known by its inode.
            inode = os.fstat(file.fileno()).st_ino
            file.seek(self._offsets.get(inode, 0))
            for line in file:
                if line.endswith(b"\n"):
                    self._offsets[inode] = self._offsets.get(inode, 0) + len(line)
                    with suppress(ValueError):  # A full disk can tear a line.
                        entries.append(json.loads(line))
        return entries
