"""A real scratch folder."""

import asyncio
import os
import tempfile
import threading
from collections.abc import Mapping, Sequence

from minicondor.classad import Ad, format_long
from minicondor.folder import PoolFolder
from minicondor.sandbox.transfer import Copy

from .copying import Copier, naming
from .removal import remove_tree


class LiveSandbox:
    """Its methods raise OSError."""

    def __init__(self, pool: PoolFolder, daemon: str, stopped: threading.Event) -> None:
        """Setting `stopped` ends the copy in progress, and any later one, with no error."""
        parent = os.path.join(pool.execute, daemon)
        os.makedirs(parent, exist_ok=True)
        self._copier = Copier((pool.path, pool.execute, parent), stopped)
        self._stopped = stopped
        self._in_use = threading.Lock()
        self.path = tempfile.mkdtemp("", "dir_", parent)

    def write(self, name: str, content: Ad | str) -> None:
        path = os.path.join(self.path, name)
        text = content if isinstance(content, str) else format_long(content)
        with naming(path), open(path, "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))

    def make_executable(self, name: str) -> None:
        os.chmod(os.path.join(self.path, name), 0o755)

    async def copy(self, copies: Sequence[Copy]) -> int:
        return await asyncio.to_thread(self._copy, copies) if copies else 0

    def files(self) -> Mapping[str, object]:
        """The top-level files, each with a stamp that changes when the file does."""
        with os.scandir(self.path) as entries:
            found = {entry.name: entry.stat() for entry in entries if os.path.isfile(entry)}
        return {name: (info.st_mtime_ns, info.st_size) for name, info in found.items()}

    async def remove(self) -> None:
        """Stop any copy first, since its thread outlives a task that is cancelled."""
        self._stopped.set()
        await asyncio.to_thread(self._remove)

    def _copy(self, copies: Sequence[Copy]) -> int:
        with self._in_use:
            return self._copier.copy_all(copies)

    def _remove(self) -> None:
        with self._in_use:
            remove_tree(self.path)
