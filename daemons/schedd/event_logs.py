"""Getting each event into its job's log exactly once.

An event is stored in the same transaction as the change that it tells of. Once it is in the log,
the next transaction strikes it off. So it is not lost to a crash or a full disk, and a crash in
between is made good by looking at the end of the log.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from minicondor.events.records import EventLogAbandoned, EventLogBlocked
from minicondor.jobs import pool_log
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.database import StoreError
from minicondor.runtime.moments import Moment

from .context import Context
from .store import Changes, Store

WRITE_DELAY = 0.005
"""For so long, what need not be on disk at once waits to share a transaction."""
_RETRY = 1.0
_PATIENCE = 3600.0


def by_log(events: Iterable[tuple[str, str]]) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    for path, text in events:
        texts.setdefault(path, []).append(text)
    return {path: "".join(parts) for path, parts in texts.items()}


@dataclass(slots=True)
class _Trouble:
    since: Moment
    reason: str


@dataclass(slots=True)
class EventLogsState:
    """Each of these is by the log's path."""

    stored: dict[str, list[str]] = field(default_factory=dict)
    """The texts that are in the store, and not known to be in the log."""
    troubles: dict[str, _Trouble] = field(default_factory=dict)
    """Since when the log cannot be written, and why."""
    doubtful: set[str] = field(default_factory=set)
    """The logs that an earlier schedd may have added its stored texts to."""
    logged: list[str] = field(default_factory=list)
    """The logs whose texts have been added, and are still in the store."""


class EventLogs:
    def __init__(self, context: Context, store: Store, state: EventLogsState) -> None:
        self._context = context
        self._runtime = runtime = context.runtime
        self._store = store
        self._state = state
        self._retry = Alarm(runtime, "write event logs", lambda: self._write(list(state.stored)))
        self._strike_off = Alarm(runtime, "strike events off", self._store_nothing_new)

    def load(self) -> None:
        """Deliver what an earlier schedd had stored."""
        for path, text in self._store.events():
            self._state.stored.setdefault(path, []).append(text)
        self._state.doubtful.update(self._state.stored)
        self._write(list(self._state.stored))

    def store(self, changes: Changes, *, durable: bool = False) -> None:
        """Write a transaction, and then add its events to their logs. Raises StoreError."""
        state = self._state
        changes.logged = state.logged
        self._store.write(changes, durable=durable)
        if state.logged:
            state.logged = []
            self._strike_off.cancel()
        if changes.events:
            for path, text in changes.events.items():
                state.stored.setdefault(path, []).append(text)
            self._write(list(changes.events))

    def _store_nothing_new(self) -> None:
        with suppress(StoreError):
            self.store(Changes())

    def trouble(self, path: str) -> str | None:
        """Why a log cannot be written, if it cannot."""
        troubles = self._state.troubles
        if path in troubles:
            self._write([path])
        return troubles[path].reason if path in troubles else None

    def _write(self, paths: list[str]) -> None:
        state = self._state
        done = [path for path in paths if self._try(path)]
        for path in done:
            del state.stored[path]
            state.troubles.pop(path, None)
            state.doubtful.discard(path)
        if done:
            state.logged += done
            self._strike_off.within(WRITE_DELAY)
        if state.troubles:
            self._retry.within(_RETRY)

    def _try(self, path: str) -> bool:
        """Say whether the log needs no further try."""
        state, now = self._state, self._runtime.now()
        texts = state.stored[path]
        header = pool_log.header(now) if path == self._context.policy.pool_log else ""
        try:
            while texts:
                self._runtime.append(
                    path, texts[0], unless_present=path in state.doubtful, header=header
                )
                del texts[0]
        except (OSError, ValueError) as error:
            if path not in state.troubles:
                state.troubles[path] = _Trouble(now, str(error))
                self._runtime.emit(EventLogBlocked(path, str(error)))
            if now <= state.troubles[path].since + _PATIENCE:
                return False
            self._runtime.emit(EventLogAbandoned(path, str(error)))
        return True
