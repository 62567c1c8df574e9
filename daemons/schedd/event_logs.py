"""Getting each event into its job's log exactly once.

An event is stored in the same transaction as the change that it tells of, and is struck off once
it is in the log. So it is not lost to a crash or a full disk, and a crash in between is made good
by looking at the end of the log.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime

from ..database import StoreError
from .store import Store

_RETRY = 1.0
_PATIENCE = 3600.0


def by_log(events: Iterable[tuple[str, str]]) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    for path, text in events:
        texts.setdefault(path, []).append(text)
    return {path: "".join(parts) for path, parts in texts.items()}


class EventLogs:
    def __init__(self, runtime: Runtime, store: Store) -> None:
        self._runtime = runtime
        self._store = store
        self._stored: dict[str, list[str]] = {}
        self._troubles: dict[str, tuple[float, str]] = {}
        self._retry = Alarm(runtime, self._write)
        for path, text in store.events():
            self._stored.setdefault(path, []).append(text)
        self._doubtful = set(self._stored)
        self._write()

    def save(self, texts: Mapping[str, str]) -> None:
        """Call this within a transaction, and `deliver` once it has committed."""
        for path, text in texts.items():
            self._store.add_events(path, text)

    def deliver(self, texts: Mapping[str, str]) -> None:
        for path, text in texts.items():
            self._stored.setdefault(path, []).append(text)
        self._write(list(texts))

    def trouble(self, path: str) -> str | None:
        """Why a log cannot be written, if it cannot."""
        if path in self._troubles:
            self._write([path])
        return self._troubles[path][1] if path in self._troubles else None

    def _write(self, paths: list[str] | None = None) -> None:
        done = [
            path for path in (list(self._stored) if paths is None else paths) if self._try(path)
        ]
        for path in done:
            del self._stored[path]
            self._troubles.pop(path, None)
            self._doubtful.discard(path)
        if done:
            with suppress(StoreError), self._store.transaction():
                self._store.delete_events(done)
        if self._troubles:
            self._retry.within(_RETRY)

    def _try(self, path: str) -> bool:
        texts = self._stored[path]
        try:
            while texts:
                self._runtime.append(path, texts[0], unless_present=path in self._doubtful)
                del texts[0]
        except (OSError, ValueError) as error:
            if path not in self._troubles:
                self._troubles[path] = self._runtime.now(), str(error)
                self._runtime.log.warning("cannot write events", path=path, reason=str(error))
            if self._runtime.now() <= self._troubles[path][0] + _PATIENCE:
                return False
            self._runtime.log.warning("gave up on events", path=path, reason=str(error))
        return True
