"""Every release opens the pools that earlier ones left. scripts/store_pool.py makes them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgpack
import pytest
from helpers import eventually, job

from minicondor.classad import parse_ads
from minicondor.store_formats import FORMATS

STORED = sorted((Path(__file__).parent / "stored").iterdir())
LOGS = sorted((Path(__file__).parents[1] / "release").glob("*.log"))


def stored_attributes(database, table, cluster, proc):
    """A job's strings and numbers, read without any of our code."""
    ad = {}
    for query in (
        f"SELECT data FROM clusters WHERE cluster = {cluster}",
        f"SELECT data FROM {table} WHERE cluster = {cluster} AND proc = {proc}",
    ):
        ad |= msgpack.unpackb(database.execute(query).fetchone()[0])
    return {name: value for name, value in ad.items() if isinstance(value, str | int | float)}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_pool_carries_on(rig, stored):
    rig.folder.create()
    for dump in stored.iterdir():
        with closing(sqlite3.connect(rig.path / "spool" / f"{dump.stem}.sqlite")) as database:
            database.executescript(dump.read_text())
    rig.sh("minicondor up --set NETWORK_HOSTNAME=pool.example.org")
    assert "77.00" in rig.sh("mc_userprio -allusers")
    eventually(lambda: len(rig.queue("ProcId")) == 3)
    assert rig.queue("JobBatchName", "JobStatus") == [("held", 5), ("held", 5), ("idle", 1)]
    assert rig.sh("mc_q 5 -af Note Twice") == "größe 0\ngröße 2\n"
    assert rig.history("ClusterId", "JobBatchName", "JobStatus", "NumJobStarts") == [
        (1, "done", 4, 1),
        (1, "done", 4, 1),
        (2, "removed", 3, 0),
        (3, "running", 4, 2),
        (4, "running gang", 4, 2),
        (7, "idle gang", 4, 1),
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((stored / "queue.sql").read_text())
        for tool, table, cluster in ("mc_history", "history", 1), ("mc_q", "jobs", 5):
            [listed] = parse_ads(rig.sh(f"{tool} {cluster}.1 -long"))
            kept = stored_attributes(database, table, cluster, 1)
            assert len(kept) > 40 and {name: listed.get(name) for name in kept} == kept
    rig.sh("mc_release 5 && mc_qedit 6 Ready true")
    assert rig.submit(job(0)) == 8
    rig.drain()
    assert len(rig.history("ProcId")) == 10
    rig.assert_no_death()


@pytest.mark.parametrize("log", LOGS, ids=lambda path: path.stem)
def test_a_releases_logs_are_read_and_drawn(rig, log):
    rig.folder.create()
    shutil.copy(log, rig.path / "log" / "master.log")
    assert rig.sh("minicondor logs").count("\n") == log.read_text().count("\n")
    assert 'run ended job="1.0" status="completed"' in rig.sh("minicondor logs 1.0")
    assert "Drew" in rig.sh("minicondor timeline --last 1h")


@pytest.mark.parametrize("name", FORMATS)
def test_the_present_format_is_among_them(name):
    ending = f"PRAGMA user_version = {FORMATS[name]};\n"
    assert any((stored / f"{name}.sql").read_text().endswith(ending) for stored in STORED)
