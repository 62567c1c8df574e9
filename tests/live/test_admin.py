"""The master carries out mc_off, mc_on and mc_reconfig."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from helpers import alive, eventually, out, script, static


def pids(pool):
    rows = json.loads(out(pool, "minicondor ps --json"))
    return {row["name"] if row["name"][:4] == "node" else row["daemon"]: row["pid"] for row in rows}


def test_a_daemon_that_is_off_stays_off_and_leaves_no_job(start_live, tmp_path):
    pool = start_live(nodes=1)
    note = tmp_path / "pid"
    program = script(tmp_path / "job", f"echo $$ > {note}; exec sleep 600")
    pool.submit(f"executable = {program}\nqueue")
    process = int(eventually(lambda: note.exists() and note.read_text()))
    before = pids(pool)
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda kind: out(pool, f"mc_off -{kind}"), ["startd", "schedd"]))
    eventually(lambda: list(pids(pool)) == ["master", "collector", "negotiator"])
    eventually(lambda: not any(map(alive, [process, before["node1"], before["schedd"]])))
    assert ["startd", "off", "node1"] in map(str.split, out(pool, "minicondor ps").splitlines())
    assert "the schedd is switched off" in pool.run("mc_q").stderr
    out(pool, "mc_on")
    assert pids(pool).keys() == before.keys()
    eventually(lambda: note.read_text().strip() not in ("", str(process)))


def test_a_new_config_reaches_tools_daemons_and_restarted_daemons(start_live, tmp_path):
    described = static(1) + "STARTD_ATTRS = Colour\n"
    pool = start_live(described + 'Colour = "red"')
    before = pids(pool)
    (tmp_path / "pool0.config").write_text("\nNEGOTIATOR_INTERVAL = soon")
    assert "pool0.config, line 2" in pool.run("mc_reconfig").stderr
    assert out(pool, "mc_config_val Colour") == '"red"\n'
    (tmp_path / "pool0.config").write_text(described + 'Colour = "blue"')
    out(pool, "mc_reconfig")
    assert out(pool, "mc_config_val Colour") == '"blue"\n'
    eventually(lambda: out(pool, "mc_status -af Colour") == "blue\n")
    assert pids(pool) == before
    address = out(pool, "mc_status -af MyAddress")
    os.kill(before["startd"], signal.SIGKILL)
    eventually(lambda: out(pool, "mc_status -af MyAddress") not in ("", address))
    assert out(pool, "mc_status -af Colour") == "blue\n"


def test_a_daemon_that_cannot_start_does_not_keep_others_down(start_live, tmp_path):
    pool = start_live(static(1))
    out(pool, "mc_off")
    spool = Path(out(pool, "mc_config_val SPOOL").strip())
    for each in spool.glob("priorities.sqlite*"):
        each.write_text("not a database " * 100)
    assert "negotiator cannot start" in pool.run("mc_on").stderr
    assert pool.jobs() == []
