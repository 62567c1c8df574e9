"""Daemons that stop and start again, and datagrams that never come."""

import pytest
from helpers import codes, gang, job

from minicondor.classad import Ad
from minicondor.config import load_pool_config
from minicondor.protocol.admin import Advertise
from minicondor.protocol.ads import QueryAds
from minicondor.protocol.claims import ClaimDenied, ClaimGranted, RequestClaim
from minicondor.protocol.updates import SlotChanges, Survey
from minicondor.runtime.simulated.disk import DATABASE
from minicondor.runtime.simulated.runtime import SimulatedRuntime
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.tools.captured import run_tool


@pytest.fixture
def pool():
    pool = SimulatedPool(load_pool_config(host=HOST, environ={}))
    yield pool
    pool.close()


@pytest.fixture
def tool(pool, tmp_path):
    def run(command, text=""):
        (tmp_path / "job.sub").write_text(text)
        done = run_tool(SimulatedSession(pool, cwd=tmp_path), command.split())
        assert (done.status, done.stderr) == (0, "")
        return done.stdout.split()

    return run


@pytest.mark.parametrize("daemon", ["collector", "negotiator", "schedd", "startd.node1"])
def test_every_job_ends_once_whichever_daemon_is_restarted(pool, tool, daemon):
    tool("mc_submit job.sub", job(100))
    pool.advance_to(1)
    tool("mc_submit job.sub", gang(3, 100, count=2, universe="mpi"))
    pool.advance_to(50)
    pool.crash(daemon)
    pool.advance_to(51)
    pool.restart(daemon)
    pool.advance_to(400)
    assert sorted(tool("mc_history -af:j JobStatus")) == ["1.0", "2.0", "2.1", "4", "4", "4"]
    assert tool("mc_status -af State") == ["Unclaimed"] * 4


def test_a_gang_that_loses_a_node_restarts_whole(pool, tool):
    tool("mc_submit job.sub", gang(4, 100))
    pool.advance_to(50)
    pool.crash("startd.node3")
    pool.advance_to(60)
    assert tool("mc_status -af Activity") == ["Idle"] * 3
    pool.restart("startd.node3")
    pool.advance_to(160)
    assert tool("mc_history -af NumJobStarts ExitCode") == ["2", "0"]


def test_lost_updates_are_noticed_counted_and_made_good(pool, tool, monkeypatch):
    tool("mc_submit job.sub", job(10))
    pool.advance_to(5)
    tool("mc_submit job.sub", job(1000))
    pool.advance_to(20)
    send = SimulatedRuntime.send

    def lossy(runtime, daemon, message):
        if not getattr(message, "changes", ()):
            send(runtime, daemon, message)

    pool.expect_lost_datagrams()
    monkeypatch.setattr(SimulatedRuntime, "send", lossy)
    tool("mc_submit job.sub", job(1000))
    pool.advance_to(20.5)
    assert tool("mc_status -af Activity").count("Busy") == 1
    pool.advance_to(22)
    assert tool("mc_status -af Activity").count("Busy") == 2
    assert int(tool("mc_status slot1@node1 -af UpdatesLost")[0]) > 0


def test_the_collector_keeps_nothing_of_an_advertised_ad_that_has_expired(pool):
    pool.call(Advertise((Ad({"MyType": "Generic", "Name": "short-lived"}),)))
    assert len(pool.call(QueryAds("Generic"))) == 1
    pool.advance_to(1000)
    assert not pool.call(QueryAds("Generic"))
    assert b"short-lived" not in pool.export_daemon("collector").data


def test_jobs_run_with_no_datagrams_at_all(pool, tool, monkeypatch):
    monkeypatch.setattr(SimulatedRuntime, "send", lambda *_: None)
    tool("mc_submit job.sub", gang(4, 10))
    pool.advance_to(200)
    assert tool("mc_history -af JobStatus") == ["4"]


def test_a_claim_id_works_once(pool):
    schedd, heard = SimulatedRuntime("another", pool.world), []
    schedd.serve(dict.fromkeys([SlotChanges, ClaimGranted, ClaimDenied], heard.append))
    schedd.tell("collector", Survey("another", ("", 0)))
    pool.advance_to(1)
    [claim_id] = heard.pop().changed[0].claim_ids
    for _ in range(2):
        request = RequestClaim(claim_id, Ad({"Requirements": True}), "ann", "another", "b.org")
        schedd.tell("startd.node1", request)
    pool.advance_to(2)
    granted, denied = heard
    assert (granted.slot["State"], granted.slot["RemoteScheddName"]) == ("Claimed", "b.org")
    assert denied == ClaimDenied(claim_id, "the claim id is spent")


def test_a_claim_that_is_granted_twice_is_not_leaked(simulate):
    pool = simulate(nodes=2, profile="htcondor-23")
    [blocker] = pool.submit("executable = job\n+SimRunTime = 1000\nqueue")
    pool.wait(blocker, "running")
    pool.advance(5)
    # The negotiator will go on seeing the other slot as free, after the gang has claimed it.
    pool.network(drop=1)
    [waiting] = pool.submit("universe = parallel\nmachine_count = 2\nexecutable = job\nqueue")
    pool.advance(400)
    pool.network()
    pool.remove(waiting)
    pool.advance("1h")
    assert [slot["State"] for slot in pool.slots()] == ["Unclaimed", "Unclaimed"]


@pytest.mark.parametrize(("away", "status"), [(5, 7), (100, 2)])
def test_a_restarted_schedd_knows_whether_a_job_is_still_suspended(simulate, away, status):
    age = "time() - JobStart"
    policy = f"WANT_SUSPEND = true\nSUSPEND = {age} > 20 && {age} < 50\nCONTINUE = {age} > 100"
    pool = simulate(policy)
    [name] = pool.submit(job(1000))
    pool.advance(60)
    pool.crash("schedd")
    pool.advance(away)
    pool.restart("schedd")
    pool.advance(5)
    assert pool.job(name)["JobStatus"] == status
    pool.advance(2000)
    assert [code for code in codes(pool, name) if code in (10, 11, 5)] == [10, 11, 5]


def test_a_job_that_is_suspended_while_it_is_staged_does_not_run(simulate):
    pool = simulate("WANT_SUSPEND = true\nSUSPEND = true\nCONTINUE = false\nPOLLING_INTERVAL = 1")
    pool.network(delay=2)
    [name] = pool.submit(job(100))
    pool.advance(1000)
    assert pool.job(name)["JobStatus"] == 7


def test_a_restart_does_not_expand_a_running_job_again(simulate):
    pool = simulate("")
    [name] = pool.submit(job(100))
    pool.advance(10)
    assert pool.run(["mc_qedit", name, "Note", '"$$(Nope)"']).status == 0
    pool.crash("schedd")
    pool.restart("schedd")
    pool.advance(200)
    assert pool.job(name).status == "completed"


@pytest.mark.parametrize("restart", [20, 50], ids=["other job runs", "other job has ended"])
def test_a_resumed_run_is_not_started_again_on_a_claim_that_has_run_another(pool, tool, restart):
    """The schedd cannot save that 1.0 has ended, so its successor takes that run for unfinished."""
    only_node1 = 'requirements = Machine == "node1"'
    tool("mc_submit job.sub", job(10, only_node1))
    tool("mc_submit job.sub", job(20, only_node1))
    pool.advance_to(5)
    pool.fail_disk(DATABASE, 11)
    pool.advance_to(15)
    assert tool("mc_q -run -af ClusterId") == ["2"]
    pool.crash("schedd")
    pool.advance_to(restart)
    spawned = []
    pool.world.on_spawn = lambda startd, work: spawned.append(work.stage)
    pool.restart("schedd")
    pool.advance_to(2000)
    assert [(stage.job["ClusterId"], stage.has_started) for stage in spawned] == [
        (1, False),
        (2, False),
    ]
    assert tool("mc_history 1 -af JobStatus NumJobStarts") == ["4", "2"]
