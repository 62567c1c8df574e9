"""The queue and the history on disk.

Format 1. An ad is a msgpack map of its own attributes.

    counters   the last cluster number given out
    clusters   the ad that a cluster's procs share, in the queue or in the history
    jobs       what differs in each proc
    history    the same, in the order in which jobs left the queue
    runs       the claims of each running gang or job, by its first proc
    progress   what has happened in such a run beyond its start, if anything has
    events     text that may not have reached its job event log yet
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId
from minicondor.protocol.codec import decode, encode, pack_ad, unpack_ad
from minicondor.store_formats import FORMATS

from ..database import Database

_BY_JOB = "(cluster INTEGER, proc INTEGER, data BLOB NOT NULL, PRIMARY KEY (cluster, proc))"
_SCHEMA = f"""
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO counters VALUES ('cluster', 0);
CREATE TABLE clusters (cluster INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE jobs {_BY_JOB} WITHOUT ROWID;
CREATE TABLE runs {_BY_JOB};
CREATE TABLE progress {_BY_JOB};
CREATE TABLE history (position INTEGER PRIMARY KEY, cluster INTEGER, proc INTEGER, data BLOB);
CREATE INDEX history_by_id ON history (cluster, proc);
CREATE TABLE events (position INTEGER PRIMARY KEY, path BLOB NOT NULL, data BLOB NOT NULL);
"""
_ONE_JOB = "WHERE cluster = ? AND proc = ?"
_CLUSTERS_KEPT = 256


class Store:
    """Writing methods belong inside `transaction`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        database = Database(connection, _SCHEMA, FORMATS["queue"])
        self.transaction = database.transaction
        self._execute = database.execute
        self._execute_many = database.execute_many

    def next_cluster(self) -> int:
        self._execute("UPDATE counters SET value = value + 1 WHERE name = 'cluster'")
        return self.last_cluster()

    def last_cluster(self) -> int:
        return int(self._execute("SELECT value FROM counters WHERE name = 'cluster'").fetchone()[0])

    def has_seen(self, cluster: int) -> bool:
        """Whether it is in the queue or the history."""
        return bool(self._execute("SELECT 1 FROM clusters WHERE cluster = ?", [cluster]).fetchone())

    def put_cluster(self, number: int, ad: Ad) -> None:
        self._execute("INSERT INTO clusters VALUES (?, ?)", (number, pack_ad(ad)))

    def put_jobs(self, jobs: Iterable[tuple[JobId, Ad]]) -> None:
        rows = ((*job, pack_ad(ad)) for job, ad in jobs)
        self._execute_many("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", rows)

    def delete_jobs(self, jobs: Iterable[JobId]) -> None:
        self._execute_many(f"DELETE FROM jobs {_ONE_JOB}", jobs)

    def jobs(self) -> Iterator[tuple[JobId, Ad]]:
        return self._chained("SELECT * FROM jobs ORDER BY 1, 2")

    def _chained(self, query: str) -> Iterator[tuple[JobId, Ad]]:
        @lru_cache(_CLUSTERS_KEPT)
        def shared(cluster: int) -> Ad:
            found = self._execute("SELECT data FROM clusters WHERE cluster = ?", [cluster])
            return unpack_ad(found.fetchone()[0])

        for cluster, proc, data in self._execute(query):
            ad = unpack_ad(data)
            ad.parent = shared(cluster)
            yield (cluster, proc), ad

    def add_history(self, jobs: Iterable[tuple[JobId, Ad]]) -> None:
        rows = ((*job, pack_ad(ad)) for job, ad in jobs)
        self._execute_many("INSERT INTO history VALUES (NULL, ?, ?, ?)", rows)

    def history(self, clusters: set[int]) -> Iterator[tuple[JobId, Ad]]:
        """Latest first. With no clusters named, all."""
        among = f"WHERE cluster IN ({','.join(map('{:d}'.format, clusters))})" if clusters else ""
        query = f"SELECT cluster, proc, data FROM history {among} ORDER BY position DESC"
        return self._chained(query)

    def put_run(self, job: JobId, seats: object) -> None:
        self._execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", (*job, encode(seats)))

    def put_progress(self, job: JobId, progress: object) -> None:
        self._execute("INSERT OR REPLACE INTO progress VALUES (?, ?, ?)", (*job, encode(progress)))

    def delete_run(self, job: JobId) -> None:
        self._execute(f"DELETE FROM runs {_ONE_JOB}", job)
        self._execute(f"DELETE FROM progress {_ONE_JOB}", job)

    def runs(self) -> list[tuple[JobId, Any, Any]]:
        """Each run's job, seats and progress, which may be None."""
        query = "SELECT * FROM runs LEFT JOIN progress USING (cluster, proc) ORDER BY 1, 2"
        return [
            ((cluster, proc), decode(seats), progress and decode(progress))
            for cluster, proc, seats, progress in self._execute(query)
        ]

    def add_events(self, path: str, text: str) -> None:
        self._execute("INSERT INTO events VALUES (NULL, ?, ?)", (os.fsencode(path), encode(text)))

    def delete_events(self, paths: Iterable[str]) -> None:
        self._execute_many("DELETE FROM events WHERE path = ?", zip(map(os.fsencode, paths)))

    def events(self) -> list[tuple[str, str]]:
        rows = self._execute("SELECT path, data FROM events ORDER BY position")
        return [(os.fsdecode(path), decode(data)) for path, data in rows]
