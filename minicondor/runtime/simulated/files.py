"""A DAG's files in a simulated pool.

What the user wrote is read from the real disk. What DAGMan writes stays on the simulated one, so a
rehearsal neither leaves files nor goes by those of a real run.
"""

import errno
import os
import posixpath

from minicondor.dag.files import Files, as_bytes

from .disk import Disk


class SimulatedFiles(Files):
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._own = disk.event_logs

    def read(self, name: str, folder: str) -> str:
        data = self._own.get(posixpath.normpath(posixpath.join(folder, name)))
        return (
            super().read(name, folder) if data is None else data.decode("utf-8", "surrogateescape")
        )

    def has_input(self, path: str) -> bool:
        return posixpath.normpath(path) in self._own or super().has_input(path)

    def size(self, path: str) -> int | None:
        return len(self._own[path]) if path in self._own else None

    def read_from(self, path: str, offset: int) -> bytes:
        if path not in self._own:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return bytes(self._own[path][offset:])

    def write(self, path: str, text: str) -> None:
        self.remove(path)
        self._own[path] += as_bytes(text)

    def append(self, path: str, text: str) -> None:
        self._disk.append(path, text)

    def remove(self, path: str) -> None:
        self._own.pop(path, None)

    def rename(self, path: str, new: str) -> None:
        self._own[new] = self._own.pop(path)

    def make_folder(self, path: str) -> None:
        """A simulated file needs none."""
