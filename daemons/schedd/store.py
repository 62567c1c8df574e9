"""The queue and the history on disk.

Format 1. An ad is a msgpack map of its own attributes.

    counters   the last cluster number given out
    clusters   the ad that a cluster's procs share, in the queue or in the history
    jobs       what differs in each proc, made or not; and each factory, as its cluster's proc -1
    history    the same, in the order in which jobs left the queue
    runs       the claims of each running gang or job, by its first proc
    progress   what has happened in such a run beyond its start, if anything has
    events     text that may not have reached its job event log yet
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.jobs.codes import EventCode, JobId
from minicondor.jobs.log_writer import Event
from minicondor.protocol.codec import decode, encode, pack_ad, unpack_ad
from minicondor.runtime.interface import Runtime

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


class StoredClaim(NamedTuple):
    proc: int
    """The proc whose node runs on it."""
    id: str
    slot: Ad
    submitter: str
    since: float


class StoredProgress(NamedTuple):
    logged_nodes: Sequence[int] = ()
    deferred: Sequence[tuple[int, Event]] = ()
    """Each event with the number of its proc."""


@dataclass(slots=True)
class Changes:
    """What one transaction writes."""

    clusters: Sequence[tuple[int, Ad]] = ()
    jobs: Sequence[tuple[JobId, Ad]] = ()
    history: Sequence[tuple[JobId, Ad]] = ()
    gone: Sequence[JobId] = ()
    runs: dict[JobId, Sequence[StoredClaim] | None] = field(default_factory=dict)
    """None deletes a run, and its progress."""
    progress: dict[JobId, StoredProgress] = field(default_factory=dict)
    events: dict[str, str] = field(default_factory=dict)
    """By event log, the text to be added to it."""
    logged: Sequence[str] = ()
    """The event logs that now have all the text that was stored for them before."""

    def make(self, database: sqlite3.Connection) -> None:
        for path in self.logged:
            database.execute("DELETE FROM events WHERE path = ?", [os.fsencode(path)])
        for statement, ads in (
            ("REPLACE INTO jobs VALUES (?, ?, ?)", self.jobs),
            ("INSERT INTO history VALUES (NULL, ?, ?, ?)", self.history),
        ):
            if ads:
                database.executemany(statement, ((*job, pack_ad(ad)) for job, ad in ads))
        for number, ad in self.clusters:
            database.execute("REPLACE INTO clusters VALUES (?, ?)", (number, pack_ad(ad)))
        if self.gone:
            database.executemany(f"DELETE FROM jobs {_ONE_JOB}", self.gone)
        for job, claims in self.runs.items():
            database.execute(f"DELETE FROM progress {_ONE_JOB}", job)
            if claims is None:
                database.execute(f"DELETE FROM runs {_ONE_JOB}", job)
            else:
                rows = [(*claim[:2], pack_ad(claim.slot), *claim[3:]) for claim in claims]
                database.execute("REPLACE INTO runs VALUES (?, ?, ?)", (*job, encode(rows)))
        for job, (logged_nodes, deferred) in self.progress.items():
            events = [(proc, int(event.code), event.lines) for proc, event in deferred]
            data = encode((logged_nodes, events))
            database.execute("REPLACE INTO progress VALUES (?, ?, ?)", (*job, data))
        for path, text in self.events.items():
            database.execute(
                "INSERT INTO events VALUES (NULL, ?, ?)", (os.fsencode(path), encode(text))
            )


class Store:
    """The methods that write raise StoreError."""

    def __init__(self, runtime: Runtime) -> None:
        self._database = runtime.open_store("queue", _SCHEMA)

    def write(self, changes: Changes, *, durable: bool = False) -> None:
        self._database.write(changes.make, durable=durable)

    def set_last_cluster(self, number: int) -> None:
        statement = "UPDATE counters SET value = ? WHERE name = 'cluster'"
        self._database.write(lambda database: database.execute(statement, [number]))

    def last_cluster(self) -> int:
        return int(self._read("SELECT value FROM counters WHERE name = 'cluster'").fetchone()[0])

    def has_seen(self, cluster: int) -> bool:
        """Whether a cluster is in the queue or the history."""
        return bool(self._read("SELECT 1 FROM clusters WHERE cluster = ?", cluster).fetchone())

    def jobs(self) -> Iterator[tuple[JobId, Ad]]:
        return self._chained("SELECT * FROM jobs ORDER BY 1, 2")

    def history(self, clusters: set[int]) -> Iterator[tuple[JobId, Ad]]:
        """Latest first. With no clusters named, all."""
        among = f"WHERE cluster IN ({','.join(map('{:d}'.format, clusters))})" if clusters else ""
        query = f"SELECT cluster, proc, data FROM history {among} ORDER BY position DESC"
        return self._chained(query)

    def runs(self) -> Iterator[tuple[JobId, list[StoredClaim], StoredProgress]]:
        query = "SELECT * FROM runs LEFT JOIN progress USING (cluster, proc) ORDER BY 1, 2"
        for cluster, first, rows, progress in self._read(query).fetchall():
            claims = [
                StoredClaim(proc, claim_id, unpack_ad(slot), submitter, since)
                for proc, claim_id, slot, submitter, since in decode(rows)
            ]
            logged_nodes, events = decode(progress) if progress else ((), ())
            deferred = [(proc, Event(EventCode(code), lines)) for proc, code, lines in events]
            yield (cluster, first), claims, StoredProgress(logged_nodes, deferred)

    def events(self) -> list[tuple[str, str]]:
        rows = self._read("SELECT path, data FROM events ORDER BY position")
        return [(os.fsdecode(path), decode(data)) for path, data in rows]

    def _chained(self, query: str) -> Iterator[tuple[JobId, Ad]]:
        """The jobs that a query finds, each with its cluster's ad for its parent."""

        @lru_cache(_CLUSTERS_KEPT)
        def shared(cluster: int) -> Ad:
            found = self._read("SELECT data FROM clusters WHERE cluster = ?", cluster)
            return unpack_ad(found.fetchone()[0])

        for cluster, proc, data in self._read(query):
            ad = unpack_ad(data)
            ad.parent = shared(cluster)
            yield (cluster, proc), ad

    def _read(self, query: str, *parameters: object) -> sqlite3.Cursor:
        return self._database.reader().execute(query, parameters)
