"""kill -9 of each daemon, on real processes. CRASH_ROUNDS lengthens the storms."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from helpers import alive, eventually, gang, job, script

from minicondor.client.connection import BlockingConnection
from minicondor.events.log_files import LogFiles
from minicondor.jobs.actions import Action
from minicondor.protocol.message import Unreachable
from minicondor.protocol.queue import Act, QueryQueue, Selection
from minicondor.runtime.live.runtime import LiveRuntime

DAEMONS = ["schedd", "collector", "negotiator", "startd.node1", "schedd", "startd.node2"]
ROUNDS = int(os.environ.get("CRASH_ROUNDS", 2))


def waiting_job(rig, lines=""):
    """It notes its process and a child's in `pids`, and ends when `go` exists."""
    body = (
        f"cd {rig.cwd}; trap '' TERM; setsid sleep 1000 & echo $$ $! >>pids\n"
        "until [ -e go ]; do sleep 0.02; done"
    )
    script(rig.cwd / "job.sh", body)
    (rig.cwd / "pids").touch()
    return rig.submit(f"executable = job.sh\n{lines}\nqueue")


def pids(rig, nodes):
    eventually(lambda: len((rig.cwd / "pids").read_text().split()) == 2 * nodes)
    return [int(word) for word in (rig.cwd / "pids").read_text().split()]


def submit_batch(rig):
    serial, parallel = rig.submit(job(0.01, count=4)), rig.submit(gang(3, 0.01))
    return [*((serial, proc) for proc in range(4)), (parallel, 0)]


def assert_each_ends_once(rig, jobs):
    rig.drain()
    assert rig.history("ClusterId", "ProcId", "ExitCode") == [(*each, 0) for each in jobs]
    assert rig.events(0) == rig.events(5, 9) == dict.fromkeys(jobs, 1)
    eventually(lambda: rig.sh("mc_status -af State") == "Unclaimed\n" * 4)
    rig.assert_no_crash()


def test_every_job_ends_once_in_a_storm_of_kills(rig):
    rig.sh("minicondor up")
    chance, expected = random.Random(ROUNDS), []

    def storm():
        for _ in range(ROUNDS):
            for daemon in chance.sample(DAEMONS, len(DAEMONS)):
                rig.kill(daemon, after=chance.uniform(0, 0.2))
            # A lull, or the master's back-off would keep the daemons down for most of the storm.
            time.sleep(1.5)

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(storm)
        while not killing.done():
            expected += submit_batch(rig)
            eventually(lambda: len(rig.queue("ProcId")) < 15)
        killing.result()
    assert_each_ends_once(rig, expected)


def test_every_job_ends_once_though_the_whole_pool_dies(rig):
    chance, expected = random.Random(ROUNDS), []
    for _ in range(ROUNDS):
        rig.sh("minicondor up")
        expected += submit_batch(rig) + submit_batch(rig)
        time.sleep(chance.uniform(0, 0.2))
        for pid in list(map(rig.pid, ["master", *chance.sample(DAEMONS, chance.randint(0, 6))])):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        eventually(lambda: not rig.folder.is_running())
    rig.sh("minicondor up")
    assert_each_ends_once(rig, expected)


def test_jobs_and_gangs_run_on_through_the_schedds_death(rig):
    rig.sh("minicondor up")
    waiting_job(rig)
    waiting_job(rig, "universe = parallel\nmachine_count = 3")
    before = pids(rig, 4)
    eventually(lambda: len(rig.events(1)) == 2)
    rig.kill("schedd")
    eventually(lambda: len(rig.events(23)) == 2)
    assert all(map(alive, before))
    (rig.cwd / "go").touch()
    rig.drain()
    assert pids(rig, 4) == before
    assert rig.history("NumJobStarts") == [(1,), (1,)]


def test_a_gang_dies_with_one_startd_and_starts_again_whole(rig):
    rig.sh("minicondor up")
    waiting_job(rig, "universe = parallel\nmachine_count = 4\njob_max_vacate_time = 0")
    before = pids(rig, 4)
    rig.kill("startd.node3")
    assert all(map(alive, pids(rig, 8)[8:]))
    assert not any(map(alive, before))


def test_the_pool_is_listed_again_and_priorities_survive(rig):
    rig.sh("minicondor up && mc_userprio -setfactor ann@example.org 77")
    listing = "mc_status -any -af MyType Name | sort"
    before = rig.sh(listing)
    rig.kill("collector")
    rig.kill("negotiator")
    eventually(lambda: rig.sh(listing) == before)
    assert "77.00" in rig.sh("mc_userprio -allusers")


def test_a_killed_master_orphans_nothing_and_up_carries_on(rig):
    rig.sh("minicondor up")
    waiting_job(rig)
    everyone = pids(rig, 1) + [rig.pid(name) for name in rig.folder.published()]
    rig.kill("master")
    assert "minicondor up" in rig.refusal("mc_q")
    rig.sh("minicondor up")
    assert not any(map(alive, everyone))
    (rig.cwd / "go").touch()
    rig.drain()
    assert rig.events(5) == {(1, 0): 1}


def test_up_ends_the_jobs_that_outlived_their_startd_and_its_master(rig):
    rig.sh("minicondor up --nodes 1")
    waiting_job(rig)
    before = pids(rig, 1)
    os.kill(rig.pid("master"), signal.SIGSTOP)
    rig.kill("startd.node1")
    rig.kill("master")
    assert all(map(alive, before))
    rig.sh("minicondor up --nodes 1")
    eventually(lambda: not any(map(alive, before)))
    assert all(map(alive, pids(rig, 2)[2:]))


def test_many_ups_at_once_on_a_stale_folder_make_one_pool(rig):
    rig.sh("minicondor up --nodes 1")
    rig.kill("master")
    said = rig.sh("for n in 1 2 3 4; do minicondor up --nodes 1 & done; wait")
    assert (said.count("is up"), said.count("already up")) == (1, 3)
    assert rig.log("master").count("pool is ready") == 2
    assert rig.sh("mc_status -af Name") == "slot1@node1\n"


def test_a_daemon_that_keeps_dying_is_restarted_ever_more_slowly(rig):
    rig.sh("minicondor up --nodes 1")
    (rig.path / "spool" / "priorities.sqlite").unlink()
    (rig.path / "spool" / "priorities.sqlite").mkdir()
    rig.kill("negotiator")

    def pauses():
        entries = LogFiles(rig.folder.logs).read()
        return [entry["restart_in"] for entry in entries if entry["event"] == "died"]

    eventually(lambda: 0.4 in pauses())
    assert pauses()[0] == 0
    assert "priorities.sqlite" in rig.log("negotiator")


def test_a_submit_outlasts_a_restart_and_is_queued_once_however_often_it_is_sent(rig):
    rig.sh("minicondor up --nodes 1")
    request = rig.prepare(job(0, "hold = true", count=2))
    rig.kill("schedd")
    for _ in range(2):
        rig.session.call(request)
    assert rig.queue("ClusterId", "ProcId") == [(1, 0), (1, 1)]
    rig.sh("mc_rm 1")
    rig.session.call(request)
    assert rig.queue("ProcId") == []
    assert rig.events(0) == {(1, 0): 1, (1, 1): 1}


def test_when_its_daemon_dies_in_mid_call_a_query_is_repeated_and_an_action_is_not(
    rig, monkeypatch
):
    rig.sh("minicondor up --nodes 1")
    rig.submit(job(extra="hold = true"))
    call = BlockingConnection.call

    def fatal_call(connection, request):
        monkeypatch.setattr(BlockingConnection, "call", call)
        os.kill(rig.pid("schedd"), signal.SIGKILL)
        return call(connection, request)

    monkeypatch.setattr(BlockingConnection, "call", fatal_call)
    assert len(rig.session.call(QueryQueue(Selection())).jobs) == 1
    monkeypatch.setattr(BlockingConnection, "call", fatal_call)
    with pytest.raises(Unreachable, match="may or may not"):
        rig.session.call(Act(Action.REMOVE, Selection(), "why"))


@pytest.mark.parametrize("written", [0, 2, 20, 99])
def test_events_that_a_crash_cut_short_are_finished(rig, written):
    rig.folder.create()
    old, new, log = "000 first\n...\n", "001 second\n...\n005 third\n...\n", rig.cwd / "a.log"
    log.write_text(old + new[:written])
    LiveRuntime("schedd", rig.folder).append(str(log), new, unless_present=True)
    assert log.read_text() == old + new
