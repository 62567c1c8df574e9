"""In a big pool, startds share processes, and each is still a daemon of its own."""

import json
import os
import signal
import subprocess

from helpers import alive, eventually, gang, out, script


def startds(pool):
    rows = json.loads(out(pool, "minicondor ps --json"))
    return {row["name"]: row["pid"] for row in rows if row["daemon"] == "startd"}


def machines(pool):
    return set(out(pool, "mc_status -af Machine").split())


def occupy(pool, folder, node):
    """Start a job on a node; return its process, and one that it has set loose."""
    note = folder / f"{node}.pids"
    body = f"echo $$ $(setsid sleep 600 >/dev/null & echo $!) > {note}; exec sleep 600"
    program = script(folder / node, body)
    pool.submit(f'executable = {program}\nrequirements = Machine == "{node}"\nqueue')
    return list(map(int, eventually(lambda: note.exists() and note.read_text()).split()))


def test_one_startd_of_a_shared_process_goes_off_and_on_alone(start_live, tmp_path):
    pool = start_live(nodes=10)
    before = startds(pool)
    assert (len(before), len(set(before.values()))) == (10, 8)
    assert before["node1"] == before["node9"]
    leaving, staying = occupy(pool, tmp_path, "node1"), occupy(pool, tmp_path, "node9")
    out(pool, "mc_off node1")
    assert not any(map(alive, leaving))
    assert all(map(alive, staying))
    assert startds(pool) == {name: pid for name, pid in before.items() if name != "node1"}
    eventually(lambda: machines(pool) == before.keys() - {"node1"})
    last = out(pool, "minicondor logs node1").splitlines()
    assert any(line.split()[2:] == ["startd.node1", "stopping"] for line in last)
    out(pool, "mc_on node1")
    after = startds(pool)
    assert machines(pool) == after.keys() == before.keys()
    pool.close()
    assert not any(map(alive, [*staying, *before.values(), *after.values()]))


def test_a_shared_process_restarts_with_the_startds_that_are_on(start_live, tmp_path):
    pool = start_live(nodes=17)
    before = startds(pool)
    processes = occupy(pool, tmp_path, "node9")
    out(pool, "mc_off node17")
    os.kill(before["node1"], signal.SIGKILL)
    eventually(lambda: before["node1"] not in startds(pool).values())
    assert not any(map(alive, processes))
    assert {name for name, _ in startds(pool).items() - before.items()} == {"node1", "node9"}
    eventually(lambda: machines(pool) == before.keys() - {"node17"})


def run_limited(limit, nodes, command):
    line = f"ulimit {limit}; minicondor run --nodes {nodes} -- sh -c '{command}'"
    return subprocess.run(line, shell=True, capture_output=True, text=True, timeout=120)


def test_a_gang_spans_more_nodes_than_the_soft_limit_of_open_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gang.sub").write_text(gang(80, 0, "log = gang.log"))
    done = run_limited("-Sn 64", 80, "mc_submit gang.sub && mc_wait gang.log")
    assert done.returncode == 0, done.stderr
    assert "Job terminated" in (tmp_path / "gang.log").read_text()


def test_a_pool_past_the_hard_limit_is_refused():
    done = run_limited("-n 100", 200, "true")
    assert done.returncode == 1
    assert "200 nodes need 664 open files, but the limit is 100" in done.stderr
