"""A simulated pool's disk: databases in memory, and job event logs."""

import errno
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ..database import Change, Database, StoreError
from .loop import VirtualLoop

PARTS = DATABASE, LOGS = "database", "logs"
"""What can fail: the daemons' databases, and the job event logs."""

_MOST_PUT_OFF = 500_000
"""Changes that wait keep their ads alive, so this bounds the memory of a long run."""


class DiskState(NamedTuple):
    databases: dict[str, bytes]
    event_logs: dict[str, bytes]


class _SimulatedDatabase(Database):
    """On a lazy disk it makes its changes only when it is read, which many a run never does."""

    def __init__(self, connection: sqlite3.Connection, name: str, schema: str, disk: "Disk"):
        super().__init__(connection, name, schema)
        self._name = name
        self._disk = disk
        self._most_put_off = _MOST_PUT_OFF if disk.is_lazy else 0
        self._put_off: list[Change] = []

    def reader(self) -> sqlite3.Connection:
        connection = super().reader()
        with connection:
            for change in self._put_off:
                change(connection)
        self._put_off.clear()
        return connection

    def write(self, change: Change, *, durable: bool = False) -> None:
        if self._disk.failing_until and self._disk.fails(DATABASE):
            raise StoreError(f"cannot write {self._name}.sqlite: database or disk is full")
        if self._disk.keeps_changes:
            self._put_off.append(change)
        if len(self._put_off) > self._most_put_off:
            self.reader()


class Disk:
    def __init__(
        self,
        state: DiskState | None,
        loop: VirtualLoop,
        failing_until: dict[str, float],
        *,
        lazy: bool,
    ) -> None:
        state = state or DiskState({}, {})
        self.is_lazy = lazy
        self.keeps_changes = True
        """False saves memory, for a pool in which no daemon restarts and nobody reads history."""
        self.failing_until = failing_until
        self._loop = loop
        self._unopened = dict(state.databases)
        self._connections: list[sqlite3.Connection] = []
        self._databases: dict[str, Database] = {}
        self.event_logs: defaultdict[str, bytearray] = defaultdict(bytearray)
        """By path, the job event logs and the files that DAGMan writes."""
        self.watchers: dict[str, Callable[[], None]] = {}
        for path, data in state.event_logs.items():
            self.event_logs[path] = bytearray(data)

    def append(
        self, path: str, text: str, *, unless_present: bool = False, header: str = ""
    ) -> None:
        data = text.encode("utf-8", "surrogateescape")
        if self.failing_until and self.fails(LOGS):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        if not self.event_logs[path]:
            self.event_logs[path] += header.encode()
        if not (unless_present and data in self.event_logs[path]):
            self.event_logs[path] += data
            if path in self.watchers:
                self.watchers[path]()

    def fail(self, part: str, until: float) -> None:
        # A change that is put off reads its ads late, and they may then hold what was never saved.
        for database in self._databases.values():
            database.reader()
        self.failing_until[part] = until

    def fails(self, part: str) -> bool:
        return self._loop.seconds < self.failing_until.get(part, 0.0)

    def open(self, folder: str, name: str, schema: str) -> Database:
        path = os.path.join(folder, name)
        if path not in self._databases:
            connection = sqlite3.connect(":memory:", check_same_thread=False)
            self._connections.append(connection)
            if data := self._unopened.pop(path, None):
                connection.deserialize(data)
            self._databases[path] = _SimulatedDatabase(connection, name, schema, self)
        return self._databases[path]

    def export(self) -> DiskState:
        databases = {name: each.reader().serialize() for name, each in self._databases.items()}
        logs = {path: bytes(data) for path, data in self.event_logs.items()}
        return DiskState(self._unopened | databases, logs)

    def close(self) -> None:
        for connection in self._connections:
            connection.close()
