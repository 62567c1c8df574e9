"""Further schedds and startds, by local name."""

import json

import pytest
from helpers import job, static

from minicondor.protocol.master import Switch
from minicondor.protocol.negotiation import Requests
from minicondor.runtime.simulated.runtime import SimulatedRuntime

SECOND = "DAEMON_LIST = $(DAEMON_LIST) SCHEDD2\nSCHEDD2 = $(SCHEDD)\nSCHEDD2.SCHEDD_NAME = second\n"


def submit_there(pool, tmp_path, text):
    (tmp_path / "there.sub").write_text(text)
    done = pool.run(f"mc_submit -name second {tmp_path}/there.sub")
    assert done.status == 0, done.stderr


def listed(pool, flags):
    return pool.run(f"mc_q {flags} -af:j Args JobStatus").stdout.splitlines()


def test_each_schedd_has_its_own_queue_and_numbers_across_a_restart(simulate, tmp_path):
    pool = simulate(static(2) + SECOND)
    pool.submit(job(1000))
    submit_there(pool, tmp_path, job(2000))
    pool.advance(10)
    pool.run("mc_off -schedd")
    pool.run("mc_on -schedd")
    pool.advance(10)
    assert (listed(pool, ""), listed(pool, "-name second")) == (["1.0 1000 2"], ["1.0 2000 2"])
    assert listed(pool, "-global") == ["1.0 1000 2", "1.0 2000 2"]
    assert pool.run("mc_rm -name second@pool.example.org 1").status == 0
    pool.advance(10)
    assert listed(pool, "-global") == ["1.0 1000 2"]
    assert "schedds are pool.example.org, second@" in pool.run("mc_q -name third").stderr


def test_a_user_has_one_share_across_schedds(simulate, tmp_path):
    pool = simulate(static(8) + SECOND)
    pool.run("mc_off -negotiator")
    pool.submit(job(1000, "accounting_group_user = ann", 8))
    submit_there(pool, tmp_path, job(1000, "accounting_group_user = ann", 8))
    submit_there(pool, tmp_path, job(1000, "accounting_group_user = bob", 8))
    pool.advance(1)
    pool.run("mc_on -negotiator")
    pool.advance(10)
    users = pool.run("mc_q -global -run -af AcctGroupUser").stdout.split()
    assert sorted(users) == ["ann"] * 4 + ["bob"] * 4


def test_a_schedd_that_hangs_only_delays_the_others(simulate, tmp_path, monkeypatch):
    pool, tell = simulate(static(2) + SECOND), SimulatedRuntime.tell

    def unless_second(runtime, daemon, message):
        if not (isinstance(message, Requests) and runtime.name == "schedd.schedd2"):
            tell(runtime, daemon, message)

    monkeypatch.setattr(SimulatedRuntime, "tell", unless_second)
    submit_there(pool, tmp_path, job(1000))
    pool.advance(10)
    pool.submit(job(1000))
    pool.advance(200)
    assert (listed(pool, ""), listed(pool, "-name second")) == (["1.0 1000 2"], ["1.0 1000 1"])
    monkeypatch.setattr(SimulatedRuntime, "tell", tell)
    pool.advance(100)
    assert listed(pool, "-name second") == ["1.0 1000 2"]


def test_mc_why_times_the_job_of_the_schedd_that_is_named(simulate, tmp_path):
    pool = simulate(static(2) + SECOND + "NEGOTIATOR_CYCLE_DELAY = 50")
    pool.submit(job(extra="requirements = false"))
    submit_there(pool, tmp_path, job())
    here, there = (
        json.loads(pool.run(f"mc_why --json {n} 1.0").stdout) for n in ("", "-name second")
    )
    assert (here["never"], there["starts_in"]) == (True, 50)


def test_mc_why_knows_that_another_schedds_job_comes_first(simulate, tmp_path):
    pool = simulate(static(1) + SECOND + "NEGOTIATOR_CYCLE_DELAY = 50")
    pool.run("mc_userprio -setfactor bob@pool.example.org 1")
    pool.submit(job(1000))
    submit_there(pool, tmp_path, job(1000, "accounting_group_user = bob"))
    here, there = (pool.run(f"mc_why {name} 1.0").stdout for name in ("", "-name second"))
    assert "ahead of it: jobs of the schedd second@pool.example.org." in here
    assert "bob@pool.example.org has priority 0.50" in here
    assert there.startswith("Job 1.0 starts in 50s")
    pool.advance(60)
    assert listed(pool, "-global") == ["1.0 1000 1", "1.0 1000 2"]


def test_mc_why_names_starvation_by_another_schedds_jobs(simulate, tmp_path):
    pool = simulate("NUM_CPUS = 4\n" + SECOND)
    submit_there(pool, tmp_path, job(1000, count=10))
    pool.advance(5)
    pool.submit(job(extra="request_cpus = 4"))
    answer = pool.run("mc_why 1.0").stdout
    assert "behind 6 smaller jobs of other schedds" in answer
    assert "condor_hold" not in answer


def test_mc_why_says_which_schedd_it_could_not_ask(simulate):
    pool = simulate(static(1) + SECOND)
    pool.submit(job(count=2))
    pool.advance(5)
    pool._backend.session.call(Switch(("schedd.schedd2",), False))
    assert "Not seen: the jobs of the schedd second@" in pool.run("mc_why 1.1").stdout


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_further_startd_has_its_own_name_and_knobs(simulate):
    config = "DAEMON_LIST = $(DAEMON_LIST) OLD\nOLD = $(STARTD)\nOLD_ARGS = -local-name aged\n"
    pool = simulate(config + "NUM_CPUS = 2\naged.NUM_CPUS = 1")
    found = {slot.name: (slot["Cpus"], slot["Machine"]) for slot in pool.slots()}
    host = "pool.example.org"
    assert found == {f"slot1@{host}": (2, host), f"slot1@aged@{host}": (1, host)}
    assert pool.run(f"mc_drain aged@{host}").status == 0
    pool.advance(1)
    assert [slot.name for slot in pool.slots() if "Draining" in slot] == [f"slot1@aged@{host}"]
