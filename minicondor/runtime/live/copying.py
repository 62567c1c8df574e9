"""Copying a job's files. It runs in a thread, and stops when it is told to."""

import errno
import os
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePath

from minicondor.sandbox.transfer import Copy

_CHUNK = 2**20


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Make an error name this file. One from the middle of a read or a write names none."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            raise OSError(error.errno, error.strerror, path) from error
        raise


class Copier:
    def __init__(self, own_folders: Sequence[str], stopped: threading.Event) -> None:
        """`own_folders` are never copied. Once `stopped` is set, nothing more is."""
        self._own_folders = [os.stat(path) for path in own_folders]
        self._stopped = stopped

    def copy_all(self, copies: Sequence[Copy]) -> int:
        """Return the bytes copied, or raise the first OSError.

        All that can be copied is, so that a job's stderr arrives though an output is missing.
        """
        size = 0
        errors = []
        for copy in copies:
            if self._stopped.is_set():
                break
            try:
                if os.path.exists(copy.source) or not copy.if_present:
                    size += self._copy(copy)
            except OSError as error:
                if not copy.optional:
                    errors.append(error)
        if errors:
            raise errors[0]
        return size

    def _copy(self, copy: Copy) -> int:
        info = os.stat(copy.source)
        if _is_among(info, self._own_folders):
            raise OSError(errno.EPERM, "The pool's own folder cannot be transferred", copy.source)
        if copy.make_parents:
            _make_parents(copy.destination)
        if not stat.S_ISDIR(info.st_mode):
            return self._copy_file(copy.source, copy.destination, info)
        _make_folder_like(copy.source, copy.destination)
        # A destination that lies inside its source would be copied into itself without end.
        passed_over = [*self._own_folders, os.stat(copy.destination)]
        size, folders = 0, [(copy.source, copy.destination)]
        while folders and not self._stopped.is_set():
            folder, arrival = folders.pop()
            for name, info in _contents(folder):
                source, destination = os.path.join(folder, name), os.path.join(arrival, name)
                if os.path.normpath(source) in copy.leaving_out or _is_among(info, passed_over):
                    continue
                if stat.S_ISDIR(info.st_mode):
                    _make_folder_like(source, destination)
                    folders.append((source, destination))
                else:
                    size += self._copy_file(source, destination, info)
        return size

    def _copy_file(self, source: str, destination: str, info: os.stat_result) -> int:
        if self._stopped.is_set():
            return 0
        if os.path.exists(destination) and os.path.samestat(info, os.stat(destination)):
            raise OSError(errno.EINVAL, "A file cannot be transferred onto itself", source)
        size = 0
        with (
            naming(destination),
            open(source, "rb", opener=_open_at_once) as reader,
            open(destination, "wb", opener=_open_at_once) as writer,
        ):
            while (chunk := reader.read(_CHUNK)) and not self._stopped.is_set():
                size += writer.write(chunk)
        if os.path.isfile(destination):
            if chunk:  # Part of a file must not pass for the whole.
                os.unlink(destination)
            else:
                os.chmod(destination, stat.S_IMODE(info.st_mode) | stat.S_IWUSR)
        return size


def _is_among(info: os.stat_result, others: Sequence[os.stat_result]) -> bool:
    return any(os.path.samestat(info, other) for other in others)


def _contents(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """What is in a folder, but for links that lead nowhere."""
    for name in os.listdir(folder):
        try:
            yield name, os.stat(os.path.join(folder, name))
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                raise


def _make_parents(path: str) -> None:
    """As `os.makedirs`, which recurses once for each level."""
    if not os.path.isdir(os.path.dirname(path)):
        for parent in reversed(PurePath(path).parents):
            with suppress(FileExistsError):
                os.mkdir(parent)


def _make_folder_like(source: str, destination: str) -> None:
    # As in HTCondor, a link to a folder is followed only if it is named with a final slash.
    if os.path.islink(source):
        raise OSError(errno.EISDIR, "Transfer of symlinks to directories is not supported", source)
    os.makedirs(destination, exist_ok=True)


def _open_at_once(path: str, flags: int) -> int:
    """Open a file, and refuse a named pipe, which could keep the thread waiting for ever."""
    descriptor = os.open(path, flags | os.O_NONBLOCK, 0o666)
    if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "A named pipe cannot be transferred", path)
    return descriptor
