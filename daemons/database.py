"""A daemon's SQLite database, with a format number and errors that name the file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from minicondor.errors import UserError
from minicondor.store_formats import refuse_newer


class StoreError(UserError):
    pass


class Database:
    def __init__(self, connection: sqlite3.Connection, schema: str, version: int) -> None:
        self.execute = connection.execute
        self.execute_many = connection.executemany
        self._connection = connection
        self._path = "the database"
        try:
            self._path = self.execute("PRAGMA database_list").fetchone()[2]
            (found,) = self.execute("PRAGMA user_version").fetchone()
            refuse_newer(self._path, found, version)
            self.execute("PRAGMA journal_mode = WAL")
            self.execute("PRAGMA synchronous = NORMAL")
            if not found:
                connection.executescript(
                    f"BEGIN; {schema} PRAGMA user_version = {version}; COMMIT;"
                )
                # `up` looks for the number in the main file.
                self.execute("PRAGMA wal_checkpoint")
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot open {self._path}: {error}") from error

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """Any commit survives a crash of the daemon; a durable one, a loss of power too."""
        try:
            if durable:
                self.execute("PRAGMA synchronous = FULL")
            try:
                with self._connection:
                    yield
            finally:
                if durable:
                    self.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot write {self._path}: {error}") from error
