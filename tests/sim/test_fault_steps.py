"""Scenario steps that move the clock, fail the disk, kill the master and change the config."""

import pytest
from helpers import gang, job

from minicondor.runtime.simulated.world import EPOCH


def starts(played):
    return [each["starts"] for each in played["jobs"]]


@pytest.mark.parametrize("profile", ["fast", "htcondor-23"])
@pytest.mark.parametrize(("step", "seconds"), [("+1h", 3600), ("-1h", -3600), ("+3d", 259200)])
def test_a_step_of_the_clock_changes_dates_and_not_when_jobs_run(sim, profile, step, seconds):
    before = [{"at": 1, "submit": job(100)}, {"at": 2, "network": {"jitter": "1ms"}}]
    after = [
        {"at": 51, "submit": job(10, count=5)},
        {"at": 52, "submit": gang(2)},
        {"at": 900, "command": "mc_history 2.0 -af QDate"},
    ]
    steady = sim.play(*before, *after, profile=profile, until=900)
    stepped = sim.play(*before, {"at": 50, "clock": step}, *after, profile=profile, until=900)
    assert {each["status"] for each in stepped["jobs"]} == {"completed"}
    assert starts(stepped) == [pytest.approx(each, abs=0.1) for each in starts(steady)]
    assert int(stepped["commands"][0]["stdout"]) == EPOCH + 51 + seconds


def test_a_step_of_the_clock_does_not_use_up_the_patience_with_an_event_log(sim):
    played = sim.play(
        {"at": 1, "submit": job(10, "log = a.log")},
        {"at": 2, "command": "mc_wait a.log"},
        {"at": 5, "disk": {"logs": "30s"}},
        {"at": 20, "clock": "+3d"},
        until=100,
    )
    assert (played["commands"][0]["exit"], played["commands"][0]["ended"]) == (0, 35)


def test_a_submit_is_refused_only_while_the_database_fails(sim):
    submits = ({"at": at, "submit": job(1)} for at in (10, 40))
    played = sim.play({"at": 5, "disk": {"database": 30}}, *submits, until=100)
    assert starts(played) == [[40]]
    assert "step 2: submit: jobs were not queued, as the schedd could not write" in sim.stderr


def test_jobs_die_with_the_master_and_run_again_when_it_is_back(sim):
    steps = {"at": 10, "crash": "master"}, {"at": 20, "restart": "master"}
    [ran] = sim.play({"at": 1, "submit": job(100)}, *steps, until=200)["jobs"]
    assert (ran["starts"], ran["status"]) == ([1, pytest.approx(20, abs=2)], "completed")


def test_a_reconfig_reaches_running_daemons_and_those_that_start_later(sim):
    played = sim.play(
        {"at": 1, "submit": job(500, count=2)},
        {"at": 5, "crash": "node2"},
        {"at": 10, "reconfig": "START = true"},
        {"at": 30, "restart": "node2"},
        nodes=2,
        config="START = false",
        until=100,
    )
    assert starts(played) == [[pytest.approx(10, abs=2)], [pytest.approx(30, abs=2)]]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"clock": "1h"}, "a duration with a sign"),
        ({"clock": "+soon"}, "is not a duration"),
        ({"disk": {}}, "what fails and for how long"),
        ({"disk": {"log": 1}}, "the keys are database, logs"),
        ({"reconfig": "DAEMON_LIST = COLLECTOR"}, "must keep the same daemons"),
        ({"reconfig": "NEGOTIATOR_INTERVAL = soon"}, "NEGOTIATOR_INTERVAL"),
    ],
)
def test_a_mistake_names_its_step(sim, step, words):
    error = sim.error(sim.scenario({"at": 1, **step}, until=10))
    assert "step 1" in error
    assert words in error


def test_a_schedd_that_dies_on_a_failing_disk_finds_only_what_it_had_saved(sim):
    steps = {"at": 10, "disk": {"database": 100}}, {"at": 50, "crash": "schedd"}
    restart = {"at": 200, "restart": "schedd"}
    [ran] = sim.play({"at": 1, "submit": job(30)}, *steps, restart, until=900)["jobs"]
    assert (len(ran["starts"]), ran["status"]) == (2, "completed")
