"""A real scratch folder, and copying into and out of it."""

import asyncio
import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from minicondor.classad import Ad, format_long
from minicondor.sandbox.transfer import Copy


class LiveSandbox:
    """Its methods raise OSError."""

    def __init__(self, parent: str) -> None:
        os.makedirs(parent, exist_ok=True)
        self._folder = tempfile.TemporaryDirectory("", "dir_", parent, ignore_cleanup_errors=True)
        self.path = self._folder.name

    def write(self, name: str, content: Ad | str) -> None:
        path = os.path.join(self.path, name)
        text = content if isinstance(content, str) else format_long(content)
        with _naming(path), open(path, "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))

    def make_executable(self, name: str) -> None:
        os.chmod(os.path.join(self.path, name), 0o755)

    async def copy(self, copies: Sequence[Copy]) -> int:
        return await asyncio.to_thread(_copy_all, copies) if copies else 0

    def files(self) -> Mapping[str, object]:
        """The top-level files, each with a stamp that changes when the file does."""
        with os.scandir(self.path) as entries:
            found = {entry.name: entry.stat() for entry in entries if os.path.isfile(entry)}
        return {name: (info.st_mtime_ns, info.st_size) for name, info in found.items()}

    async def remove(self) -> None:
        await asyncio.to_thread(self._folder.cleanup)


@contextmanager
def _naming(destination: str) -> Iterator[None]:
    """Make an error name the destination. In mid-write it names no file, or a copy's source."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or error.filename2):
            raise OSError(error.errno, error.strerror, destination) from error
        raise


def _copy_all(copies: Sequence[Copy]) -> int:
    """Copy all that can be copied, so that a job's stderr arrives though an output is missing."""
    size = 0
    errors = []
    for copy in copies:
        try:
            if copy.if_present and not os.path.exists(copy.source):
                continue
            if copy.make_parents:
                os.makedirs(os.path.dirname(copy.destination), exist_ok=True)
            size += _copy(copy.source, copy.destination, copy.leaving_out)
        except OSError as error:
            if not copy.optional:
                errors.append(error)
    if errors:
        raise errors[0]
    return size


def _copy(source: str, destination: str, leaving_out: frozenset[str]) -> int:
    info = os.stat(source)
    if stat.S_ISDIR(info.st_mode):
        # As in HTCondor, a link to a folder is followed only if it is named with a final slash.
        if os.path.islink(source):
            raise OSError(
                errno.EISDIR, "Transfer of symlinks to directories is not supported", source
            )
        os.makedirs(destination, exist_ok=True)
        inside = {name: os.path.join(source, name) for name in os.listdir(source)}
        return sum(
            _copy(path, os.path.join(destination, name), leaving_out)
            for name, path in inside.items()
            if os.path.exists(path) and os.path.normpath(path) not in leaving_out
        )
    with _naming(destination):
        shutil.copyfile(source, destination)
    if os.path.isfile(destination):
        os.chmod(destination, stat.S_IMODE(info.st_mode) | stat.S_IWUSR)
    return info.st_size
