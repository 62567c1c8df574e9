"""Every release opens the pools that earlier ones left. scripts/store_pool.py makes them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import eventually, job

from minicondor.store_formats import FORMATS

STORED = sorted((Path(__file__).parent / "stored").iterdir())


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
    rig.sh("mc_release 5 && mc_qedit 6 Ready true")
    assert rig.submit(job(0)) == 8
    rig.drain()
    assert len(rig.history("ProcId")) == 10
    rig.assert_no_death()


@pytest.mark.parametrize("name", FORMATS)
def test_the_present_format_is_among_them(name):
    ending = f"PRAGMA user_version = {FORMATS[name]};\n"
    assert any((stored / f"{name}.sql").read_text().endswith(ending) for stored in STORED)
