"""The queue and the history on disk.

Format 1: an ad is a msgpack map of its own attributes. A row of `jobs` holds what differs from its
row of `clusters`; a row of `history` holds the whole ad.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId
from minicondor.protocol.codec import pack_ad, unpack_ad

FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO counters VALUES ('cluster', 0);
CREATE TABLE clusters (cluster INTEGER PRIMARY KEY, ad BLOB NOT NULL);
CREATE TABLE jobs (
    cluster INTEGER, proc INTEGER, ad BLOB NOT NULL, PRIMARY KEY (cluster, proc)
) WITHOUT ROWID;
CREATE TABLE history (
    position INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, proc INTEGER NOT NULL, ad BLOB NOT NULL
);
CREATE INDEX history_by_id ON history (cluster, proc);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class StoreError(UserError):
    pass


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._path = database.execute("PRAGMA database_list").fetchone()[2]
        with self._reporting("open"):
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise StoreError(
                    f"{self._path} has format {found}, and this minicondor knows formats up to "
                    f"{FORMAT}; upgrade minicondor, or use another folder"
                )
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            if not found:
                database.executescript(_SCHEMA)

    @contextmanager
    def transaction(self, *, durable: bool) -> Iterator[None]:
        """Any commit survives a crash of the schedd; a durable one, a loss of power too."""
        with self._reporting("write"):
            if durable:
                self._database.execute("PRAGMA synchronous = FULL")
            try:
                with self._database:
                    yield
            finally:
                if durable:
                    self._database.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot {verb} the job queue {self._path}: {error}") from error

    def next_cluster(self) -> int:
        self._database.execute("UPDATE counters SET value = value + 1 WHERE name = 'cluster'")
        query = "SELECT value FROM counters WHERE name = 'cluster'"
        return int(self._database.execute(query).fetchone()[0])

    def put_cluster(self, number: int, ad: Ad) -> None:
        self._database.execute("INSERT INTO clusters VALUES (?, ?)", (number, pack_ad(ad)))

    def put_jobs(self, jobs: Iterable[tuple[JobId, Ad]]) -> None:
        rows = ((*job, pack_ad(ad)) for job, ad in jobs)
        self._database.executemany("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", rows)

    def delete_jobs(self, jobs: Iterable[JobId]) -> None:
        self._database.executemany("DELETE FROM jobs WHERE cluster = ? AND proc = ?", jobs)

    def delete_clusters(self, numbers: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM clusters WHERE cluster = ?", zip(numbers))

    def add_history(self, jobs: Iterable[tuple[JobId, Ad]]) -> None:
        rows = ((*job, pack_ad(ad.copy())) for job, ad in jobs)
        self._database.executemany("INSERT INTO history VALUES (NULL, ?, ?, ?)", rows)

    def jobs(self) -> Iterator[tuple[JobId, Ad]]:
        rows = self._database.execute("SELECT cluster, ad FROM clusters")
        clusters = {number: unpack_ad(data) for number, data in rows}
        for cluster, proc, data in self._database.execute("SELECT * FROM jobs ORDER BY 1, 2"):
            ad = unpack_ad(data)
            ad.parent = clusters[cluster]
            yield (cluster, proc), ad

    def history(self, clusters: set[int]) -> Iterator[tuple[JobId, Ad]]:
        """Latest first. With no clusters named, all."""
        among = f"WHERE cluster IN ({','.join(map('{:d}'.format, clusters))})" if clusters else ""
        query = f"SELECT cluster, proc, ad FROM history {among} ORDER BY position DESC"
        for cluster, proc, data in self._database.execute(query):
            yield (cluster, proc), unpack_ad(data)
