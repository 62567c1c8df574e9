"""A daemon's SQLite database, with a format number and errors that name the file."""

import sqlite3
from collections.abc import Callable

from minicondor.errors import UserError
from minicondor.store_formats import FORMATS, UPGRADES, refuse_newer

Change = Callable[[sqlite3.Connection], object]


class StoreError(UserError):
    pass


class Database:
    def __init__(self, connection: sqlite3.Connection, name: str, schema: str) -> None:
        self._connection = connection
        self._path = "the database"
        execute, version = connection.execute, FORMATS[name]
        try:
            self._path = execute("PRAGMA database_list").fetchone()[2]
            (found,) = execute("PRAGMA user_version").fetchone()
            refuse_newer(self._path, found, version)
            execute("PRAGMA journal_mode = WAL")
            execute("PRAGMA synchronous = NORMAL")
            if found < version:
                steps = " ".join(UPGRADES[name][found - 1 :]) if found else schema
                connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {version}; COMMIT;")
                # `up` looks for the number in the main file.
                execute("PRAGMA wal_checkpoint")
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot open {self._path}: {error}") from error

    def reader(self) -> sqlite3.Connection:
        """A connection that shows every change made so far."""
        return self._connection

    def write(self, change: Change, *, durable: bool = False) -> None:
        """Make a change in one transaction. Raises StoreError.

        Any change survives a crash of the daemon; a durable one, a loss of power too. It may be
        put off until the next read, so it must not rely on when it is called.
        """
        connection = self._connection
        try:
            if durable:
                connection.execute("PRAGMA synchronous = FULL")
            try:
                with connection:
                    change(connection)
            finally:
                if durable:
                    connection.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot write {self._path}: {error}") from error
