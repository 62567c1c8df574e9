"""Makes one daemon's scratch folders.

To make a folder and its three files, and to remove them, is a tenth of what a short job costs. So
a folder that a job has left as it found it is kept for a moment, and renamed for the next job.
"""

import asyncio
import os
import stat
import tempfile
from contextlib import suppress
from itertools import islice

from minicondor.sandbox.environment import OUR_FILES

from .removal import remove_tree
from .tasks import Tasks

_KEPT_FOR = 0.5
"""The most seconds."""
_READ_AND_WRITE = stat.S_IRUSR | stat.S_IWUSR


class ScratchFolders:
    def __init__(self, parent: str, tasks: Tasks) -> None:
        self.parent = parent
        self._tasks = tasks
        self._spare: list[str] = []
        self._expiry: asyncio.Task[None] | None = None

    def make(self, *, empty: bool) -> str:
        """Unless `empty`, it may hold an earlier job's OUR_FILES. Raises OSError."""
        if self._spare and not empty:
            with suppress(OSError):
                self._spare[-1] = self._renamed(self._spare[-1], "dir_")
                return self._spare.pop()
        os.makedirs(self.parent, exist_ok=True)
        return tempfile.mkdtemp("", "dir_", self.parent)

    def keep(self, path: str) -> bool:
        """Take a folder back if it can be used again, and say whether it can."""
        try:
            if self._tasks.stopped or not _is_as_made(path):
                return False
            self._spare.append(self._renamed(path, "spare_"))
        except OSError:
            return False
        self._expiry = self._expiry or self._tasks.spawn(self._expire())
        return True

    def _renamed(self, path: str, prefix: str) -> str:
        new = f"{self.parent}/{prefix}{os.urandom(6).hex()}"
        os.rename(path, new)
        return new

    async def _expire(self) -> None:
        try:
            await asyncio.sleep(_KEPT_FOR)
        finally:
            spare, self._spare, self._expiry = self._spare, [], None
            await asyncio.to_thread(_remove_each, spare)


def _remove_each(paths: list[str]) -> None:
    for path in paths:
        remove_tree(path)


def _is_as_made(path: str) -> bool:
    """Whether a folder has only our files, and writing to them would change no other file."""
    if os.lstat(path).st_mode != stat.S_IFDIR | stat.S_IRWXU:
        return False
    with os.scandir(path) as entries:
        found = list(islice(entries, len(OUR_FILES) + 1))
    return {entry.name for entry in found} == set(OUR_FILES) and all(map(_is_plain, found))


def _is_plain(entry: os.DirEntry[str]) -> bool:
    info = entry.stat(follow_symlinks=False)
    is_usable = info.st_mode & _READ_AND_WRITE == _READ_AND_WRITE
    return stat.S_ISREG(info.st_mode) and info.st_nlink == 1 and is_usable
