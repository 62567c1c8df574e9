"""A real scratch folder."""

import asyncio
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from minicondor.classad import Ad, format_long
from minicondor.config import Config
from minicondor.folder import PoolFolder
from minicondor.jobs.sizes import size_kib
from minicondor.sandbox.transfer import Copy, transfers_files

from ..executor import Work
from .copying import Copier, naming
from .removal import remove_tree
from .scratch import ScratchFolders


class LiveSandbox:
    """Its methods raise OSError. A copy of a URL may also raise UserError or FailedError."""

    def __init__(
        self,
        pool: PoolFolder,
        folders: ScratchFolders,
        config: Config,
        work: Work,
        stopped: threading.Event,
    ) -> None:
        """Setting `stopped` ends the copy in progress, and any later one, with no error."""
        self._folders = folders
        self._own_folders = pool.path, pool.execute, folders.parent
        self._config = config
        self._work = work
        self._stopped = stopped
        self._in_use = threading.Lock()
        self.path = folders.make(empty=transfers_files(work.stage.job, work.slot))

    def write(self, name: str, content: Ad | str) -> None:
        path = os.path.join(self.path, name)
        text = content if isinstance(content, str) else format_long(content)
        with naming(path), open(path, "wb", opener=_keeping_contents) as file:
            file.write(text.encode("utf-8", "surrogateescape"))
            file.truncate()

    def make_executable(self, name: str) -> None:
        os.chmod(os.path.join(self.path, name), 0o755)

    async def copy(self, copies: Sequence[Copy]) -> int:
        """Return the bytes copied, without those of URLs. Those go last, after their plugins."""
        local = [copy for copy in copies if not copy.has_url]
        size = await asyncio.to_thread(self._copy, local) if local else 0
        if remote := [copy for copy in copies if copy.has_url]:
            from .url_transfers import transfer_urls

            await transfer_urls(remote, self._config, self._work, self.path, self._stopped)
        return size

    def files(self) -> Mapping[str, object]:
        """The top-level files, each with a stamp that changes when the file does."""
        with os.scandir(self.path) as entries:
            found = {entry.name: entry.stat() for entry in entries if os.path.isfile(entry)}
        return {name: (info.st_mtime_ns, info.st_size) for name, info in found.items()}

    async def size_kib(self) -> int:
        return await asyncio.to_thread(size_kib, self.path) or 0

    def record(self, manifest: str, name: str, text: str | None = None) -> None:
        """Write a file of the job's manifest, if it has one: by default, the top-level names."""
        if manifest:
            with suppress(OSError, ValueError):  # As in HTCondor, the job goes on without it.
                os.makedirs(os.path.join(self.path, manifest), exist_ok=True)
                text = "\n".join(sorted(os.listdir(self.path))) if text is None else text
                self.write(f"{manifest}/{name}", f"{text}\n")

    async def replace(self, folder: str, copies: Callable[[str], Sequence[Copy]]) -> int:
        """Fill a new folder with the copies for it, and only then put it in place of `folder`."""
        new, old = f"{folder}.new", f"{folder}.old"
        await asyncio.to_thread(remove_tree, new)
        os.mkdir(new)
        size = await self.copy(copies(new))
        if not self._stopped.is_set():
            await asyncio.to_thread(remove_tree, old)
            with suppress(FileNotFoundError):
                os.rename(folder, old)
            os.rename(new, folder)
            await asyncio.to_thread(remove_tree, old)
        return size

    async def remove(self) -> None:
        """Stop any copy first, since its thread outlives a task that is cancelled."""
        self._stopped.set()
        if self._in_use.locked() or not self._folders.keep(self.path):
            await asyncio.to_thread(self._remove)

    def _copy(self, copies: Sequence[Copy]) -> int:
        with self._in_use:
            return Copier(self._own_folders, self._stopped).copy_all(copies)

    def _remove(self) -> None:
        with self._in_use:
            remove_tree(self.path)


def _keeping_contents(path: str, flags: int) -> int:
    """When a file has been emptied and written again, ext4 sends it to the disk at once."""
    return os.open(path, flags & ~os.O_TRUNC, 0o666)
