"""A simulated pool's disk: databases in memory, and job event logs."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from ..database import Change, Database

_MOST_PUT_OFF = 500_000
"""Changes that wait keep their ads alive, so this bounds the memory of a long run."""


class DiskState(NamedTuple):
    databases: dict[str, bytes]
    event_logs: dict[str, bytes]


class _LazyDatabase(Database):
    """Makes its changes only when it is read, and so costs nothing in a run that never does."""

    def __init__(self, connection: sqlite3.Connection, name: str, schema: str) -> None:
        super().__init__(connection, name, schema)
        self._put_off: list[Change] = []

    def reader(self) -> sqlite3.Connection:
        connection = super().reader()
        with connection:
            for change in self._put_off:
                change(connection)
        self._put_off.clear()
        return connection

    def write(self, change: Change, *, durable: bool = False) -> None:
        self._put_off.append(change)
        if len(self._put_off) > _MOST_PUT_OFF:
            self.reader()


class Disk:
    def __init__(self, state: DiskState | None, *, lazy: bool) -> None:
        self._lazy = lazy
        self._unopened = dict(state.databases) if state else {}
        self._connections: list[sqlite3.Connection] = []
        self._databases: dict[str, Database] = {}
        self.event_logs: defaultdict[str, bytearray] = defaultdict(bytearray)
        for path, data in state.event_logs.items() if state else ():
            self.event_logs[path] = bytearray(data)

    def open(self, name: str, schema: str) -> Database:
        if name not in self._databases:
            connection = sqlite3.connect(":memory:", check_same_thread=False)
            self._connections.append(connection)
            if data := self._unopened.pop(name, None):
                connection.deserialize(data)
            kind = _LazyDatabase if self._lazy else Database
            self._databases[name] = kind(connection, name, schema)
        return self._databases[name]

    def export(self) -> DiskState:
        databases = {name: each.reader().serialize() for name, each in self._databases.items()}
        logs = {path: bytes(data) for path, data in self.event_logs.items()}
        return DiskState(self._unopened | databases, logs)

    def close(self) -> None:
        for connection in self._connections:
            connection.close()
