"""The files that a DAG is read from and writes. A simulated pool has its own kind."""

import errno
import os
from contextlib import suppress

from minicondor.config.source import read_file


class Files:
    """Real files. Paths are absolute, and the methods that change a file raise OSError."""

    def read(self, name: str, folder: str) -> str:
        """A text file. Raises UserError, which shows `name` as it is given."""
        return read_file(name, folder)

    def has_input(self, path: str) -> bool:
        """Whether a file or folder of the user's is there."""
        return os.path.exists(path)

    def size(self, path: str) -> int | None:
        """The size of a file that DAGMan or the schedd has made, or None if there is none."""
        try:
            return os.stat(path).st_size
        except OSError:
            return None

    def exists(self, path: str) -> bool:
        return self.size(path) is not None

    def read_from(self, path: str, offset: int) -> bytes:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read()

    def write(self, path: str, text: str) -> None:
        """Replace a file, so that no reader finds half of it."""
        if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null.
            self.append(path, text)
            return
        draft = f"{path}.tmp{os.getpid()}"
        try:
            with open(draft, "wb") as file:
                file.write(as_bytes(text))
            os.replace(draft, path)
        except OSError as error:
            with suppress(OSError):
                os.unlink(draft)
            raise OSError(error.errno, error.strerror, path) from None

    def append(self, path: str, text: str) -> None:
        """Add all of the text or none."""
        data = as_bytes(text)
        with open(path, "ab", buffering=0) as file:
            if (written := file.write(data)) != len(data):
                file.truncate(file.tell() - written)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(path)

    def rename(self, path: str, new: str) -> None:
        os.replace(path, new)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
