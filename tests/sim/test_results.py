"""Core-hours, classes of jobs, periods, and what a comparison says of them."""

from dataclasses import replace

import pytest

from minicondor.events.records import Logged, SlotChanged
from minicondor.report.core_use import CoreUse
from minicondor.report.waits import explain_waits
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import play
from minicondor.scenario.reading import read_scenario

STARVED = "starved-multicore"


def job(at, seconds, more="", count=1, **keys):
    text = f"executable = /bin/sleep\narguments = {seconds}\n{more}\nqueue {count}"
    return {"at": at, "submit": text, **keys}


def core_seconds(result):
    hours = result["summary"]["core_hours"]
    return {use: round(each * 3600, 2) for use, each in hours.items() if each}


def by_name(result, kind):
    return {each[kind]: each for each in result[f"{kind}s"]}


def words(text):
    return " ".join(text.split())


def test_a_pool_that_evicts_every_run_does_nothing_useful(sim):
    evicts = "PREEMPT = time() - JobStart >= 100\nWANT_VACATE = false\nPOLLING_INTERVAL = 1"
    name = sim.scenario(job(0, 500), nodes=1, until=950, config=evicts)
    result = sim.json(name)
    assert result["summary"]["utilisation"] == 1
    assert core_seconds(result) == {"lost": 900, "still_running": 50}
    assert "94.7% lost to eviction" in sim.story(name)


def test_a_run_that_exits_is_useful_even_if_the_job_runs_again(sim):
    again = "on_exit_remove = NumJobStarts > 1"
    removed = {"at": 30, "command": "mc_rm 2"}
    result = sim.play(job(0, 100, again), job(0, 100), removed, nodes=2, until=300)
    assert core_seconds(result) == {"useful": 200, "lost": 30, "free": 370}


def test_work_up_to_a_checkpoint_is_not_lost(sim):
    saves = "checkpoint_exit_code = 85\n+SimCheckpointInterval = 100"
    vacate = {"at": 230, "command": "mc_vacate_job 1"}
    seconds = core_seconds(sim.play(job(0, 300, saves), vacate, nodes=1, until=1000))
    assert (seconds["useful"], seconds["lost"]) == (300, 30)


def test_a_draining_machines_cores_drain_as_its_claims_end(sim):
    scenario = read_scenario(sim.scenario(nodes=8, until=100))
    changes = [
        (0, "slot1@a", "Unclaimed", 8),
        (10, "slot1_1@a", "Claimed", 3),
        (20, "slot1@a", "Drained", 8),
        (50, "slot1_1@a", "Owner", 3),
        (60, "slot1@a", "Unclaimed", 8),
    ]
    story = [
        Logged(EPOCH + at, "a", SlotChanged(slot, state, "Idle", None, cpus))
        for at, slot, state, cpus in changes
    ]
    playback = replace(play(scenario, scenario.config()), story=story)
    seconds = {use.name: n for use, n in CoreUse(playback, {}).between(0, 100).items() if n}
    assert seconds == {"CLAIMED_IDLE": 120, "DRAINING": 230, "FREE": 450}


def test_cores_that_a_claim_holds_and_no_job_uses_are_idle(sim):
    big_slot = "NUM_CPUS = 8\nNUM_SLOTS = 1"
    result = sim.play(job(0, 100, "request_cpus = 2"), nodes=1, until=200, config=big_slot)
    assert core_seconds(result) == {"useful": 200, "claimed_idle": 600, "free": 800}


def test_claims_that_wait_for_another_gang_are_idle(sim):
    gang = job(0, 100, "universe = parallel\nmachine_count = 2")
    result = sim.play(gang, nodes=3, until=200, config="UNUSED_CLAIM_TIMEOUT = 600")
    assert core_seconds(result) == {"useful": 200, "claimed_idle": 200, "free": 200}


def test_a_dead_machines_cores_are_not_free(sim):
    name = sim.file("""
        pool = {until = 300}
        machine = [{cpus = 8, partitionable = true}]
        step = [
            {at = 0, submit = "executable = x\\nrequest_cpus = 3\\n+SimRunTime = 100\\nqueue"},
            {at = 50, crash = "node1"},
            {at = 150, restart = "node1"},
        ]""")
    expected = {"useful": 300, "lost": 150, "unavailable": 800, "free": 1150}
    assert core_seconds(sim.json(name)) == expected


def test_periods_add_up_to_the_run(sim):
    result = sim.json("what-if")
    summary, periods = result["summary"], result["periods"]
    assert sum(summary["core_hours"].values()) * 3600 == pytest.approx(32 * summary["until"])
    assert summary["core_hours"]["useful"] * 3600 == pytest.approx(summary["core_seconds"])
    assert sum(each["submitted"] for each in periods) == 200
    for index, period in enumerate(periods):
        assert period["core_hours"]["useful"] * 3600 == pytest.approx(period["core_seconds"])
        shares = [size["periods"][index]["share"] for size in result["sizes"]]
        assert sum(shares) == pytest.approx(1, abs=1e-5)


def test_a_group_is_what_comes_before_the_users_name(sim):
    steps = [
        job(0, 1, "", user="j.doe"),
        job(0, 1, "accounting_group = cms.prod", user="j.doe"),
        job(0, 1, "accounting_group = cms\naccounting_group_user = a.b"),
        job(0, 1, '+AccountingGroup = "atlas.someone"'),
    ]
    groups = [each["group"] for each in sim.play(*steps, until=10)["jobs"]]
    assert groups == ["<none>", "cms.prod", "cms", "atlas"]


def test_policy_shows_in_the_contested_share(sim):
    steps = [job(1, 100, f"accounting_group = {group}", count=30) for group in "ba"]
    quotas = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 3\nGROUP_QUOTA_b = 1"
    groups = by_name(sim.play(*steps, nodes=4, until="2h", config=quotas), "group")
    assert [groups[name]["share"] for name in "ab"] == [0.5, 0.5]
    assert [groups[name]["contested_share"] for name in "ab"] == [0.75, 0.25]


def test_the_worst_served_user_is_never_cut(sim):
    steps = [job(0, 100, user=f"u{n}") for n in range(12)]
    name = sim.scenario(*steps, job(1, 1, user="tiny"), nodes=12, until=200)
    story = sim.story(name)
    assert "tiny 0.1% 1 0 1m39s" in words(story)
    assert "u9" not in story and "starve" not in story
    assert "tiny 1m39s" in words(sim.story(name, "--vary", "CLAIM_WORKLIFE=0,1"))


def test_a_starved_class_is_named_first(sim):
    result = sim.json(STARVED)
    assert {size["size"]: size["starved"] for size in result["sizes"]} == {
        "1 core": False,
        "8 cores": True,
    }
    assert sim.story(STARVED).splitlines()[2].startswith("The jobs of 8 cores starve.")


def test_a_user_who_waits_behind_their_own_jobs_does_not_starve(sim):
    steps = job(0, 100, count=80, user="bulk"), *(job(at, 10) for at in range(5, 2000, 200))
    users = by_name(sim.play(*steps, nodes=4, until=3000, config="CLAIM_WORKLIFE = 0"), "user")
    assert users["bulk"]["mean_wait"] > 10 * users["user"]["mean_wait"]
    assert not users["bulk"]["starved"]


def test_a_comparison_says_who_gains_and_who_loses(sim):
    keep_one = "NODE1.START=true,RequestCpus == 8"
    first, second, *_ = sim.story(STARVED, "--vary", keep_one).splitlines()
    assert first == (
        "The jobs of 8 cores starve with NODE1.START = true, "
        "but not with NODE1.START = RequestCpus == 8."
    )
    assert "The jobs of 8 cores gain most" in second
    assert "The jobs of 1 core lose most" in second


def test_a_change_that_changes_nothing_is_called_so(sim):
    story = sim.story("lost-reschedule", "--vary", "MAX_JOBS_RUNNING=5,6")
    assert story.startswith("With MAX_JOBS_RUNNING = 6, every job waits and runs just as with")


def test_causes_that_take_many_turns_keep_their_sums(sim):
    outages = [
        {"at": at + offset, deed: "negotiator"}
        for at in range(100, 2100, 100)
        for offset, deed in [(0, "crash"), (30, "restart")]
    ]
    name = sim.scenario(job(0, 3000), job(10, 1), *outages, nodes=1, until=3100)
    assert sim.json(name)["jobs"][1]["waited_for"] == {"busy-slot": 2390, "no-negotiator": 600}
    scenario = read_scenario(name)
    assert len(explain_waits(play(scenario, scenario.config()))["2.0"]) < 10
