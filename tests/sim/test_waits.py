"""`waited_for` adds up the reasons that mc_why gives."""

import json
import random
from collections import Counter

import pytest
from helpers import gang, job

from minicondor.chaos.draw import draw_config, draw_machines, draw_work

OBSTACLES = "", "START = KeyboardIdle > 900", "LICENCE_LIMIT = 0"
WAITS_FOR = {
    "pool-busy": ["busy-slot"],
    "gang-accumulating": ["busy-slot"],
    "gang-behind-queue-head": ["earlier-gangs", "busy-slot"],
    "gang-too-large": ["never-fits"],
}
"""The waits that have other names than their causes."""


def test_the_time_around_a_question_goes_to_a_cause_that_mc_why_names(sim):
    """A job's waits are compared at two ends of the run, a second apart."""
    compared = Counter()
    for seed in range(100):
        chance = random.Random(seed)
        machines = draw_machines(chance)
        config = draw_config(chance, machines) + chance.choice(OBSTACLES)
        config = config.replace("PREEMPTION_REQUIREMENTS", "UNUSED").replace("RANK", "UNUSED")
        texts = (
            draw_work(chance).text().replace("\nqueue", "\n+SimRunTime = 999\nqueue")
            for _ in range(6)
        )
        steps = [{"at": at, "submit": text} for at, text in enumerate(texts)]
        pool = {"profile": "htcondor-23", "nodes": len(machines), "config": config}
        before = sim.play(*steps, until=700, **pool)["jobs"]
        idle = [each["id"] for each in before if each["status"] == "idle"]
        questions = [{"at": 700, "command": f"mc_why --json {name}"} for name in idle]
        after = sim.play(*steps, *questions, until=701, **pool)
        waits = {
            a["id"]: Counter(b["waited_for"]) - Counter(a["waited_for"])
            for a, b in zip(before, after["jobs"], strict=True)
        }
        for name, asked in zip(idle, after["commands"], strict=True):
            answer = json.loads(asked["stdout"])
            text = steps[int(name.split(".")[0]) - 1]["submit"]
            is_gang = "machine_count" in text
            named = {wait for c in answer["causes"] for wait in WAITS_FOR.get(c, [c])}
            if is_gang and answer["never"]:
                named.add("never-fits")
            if is_gang and "fragmented-slots" in named:
                named.add("busy-slot")
            if "universe = local" in text or "universe = scheduler" in text:
                named = {"needs-no-slot"}
            [wait] = waits[name]
            assert wait in named, (seed, name, answer["summary"])
            compared[is_gang, wait] += 1
        kinds = Counter(is_gang for is_gang, _ in compared)
        if seed >= 20 and kinds[False] >= 7 and kinds[True] >= 4:
            return
    pytest.fail(f"too few kinds of wait came up: {compared}")


def waits_of(sim, *steps, **pool):
    steps = [step if isinstance(step, dict) else {"at": 1, "submit": step} for step in steps]
    return sim.play(*steps, profile="htcondor-23", until=1000, **pool)["jobs"][-1]["waited_for"]


def test_a_limit_holds_until_it_has_room_and_then_the_job_waits_for_a_cycle(sim):
    other = {"at": 2, "user": "zoe", "submit": job(5, "concurrency_limits = db")}
    waits = waits_of(sim, job(610, "concurrency_limits = db"), other, config="DB_LIMIT = 1")
    assert waits == {
        "cycle-delay": 18,
        "concurrency-limit": 610.2,
        "periodic-cycle": 49.8,
        "starting": 0.2,
    }


def test_a_limit_is_not_blamed_for_the_time_that_it_stood_unused_between_cycles(sim):
    waits = sim.json("licence-cycles")["jobs"][-1]["waited_for"]
    assert waits == pytest.approx(
        {"concurrency-limit": 40, "periodic-cycle": 200, "starting": 0.2}, abs=1
    )


def test_a_gang_that_a_policy_keeps_out_for_a_while_did_not_wait_in_vain(sim):
    waits = waits_of(sim, gang(2), config="START = KeyboardIdle > 200")
    assert (waits["slot-policy"], "never-fits" in waits) == (300, False)
    assert waits_of(sim, gang(2), config="START = false") == {"never-fits": 999}


@pytest.mark.parametrize("stop", [{"crash": "negotiator"}, {"command": "mc_off -negotiator"}])
def test_time_without_a_negotiator_is_put_down_to_that(sim, stop):
    assert waits_of(sim, {"at": 0, **stop}, job()) == {"no-negotiator": 999}


def test_a_submitter_at_their_ceiling_waits_for_that(sim):
    ceiling = {"at": 0, "command": "mc_userprio -setceiling user@pool.example.org 1"}
    assert waits_of(sim, ceiling, job(100, count=2))["submitter-ceiling"] == 100.2


@pytest.mark.parametrize("daemon", ["schedd", "collector"])
def test_the_time_without_a_central_daemon_is_put_down_to_it(sim, daemon):
    outage = {"at": 5, "crash": daemon}, {"at": 600, "restart": daemon}
    assert waits_of(sim, job(), *outage)[f"no-{daemon}"] == 595


EVICTION = {"at": 340, "command": "mc_vacate_job 1"}


@pytest.mark.parametrize("work", [job(900), gang(2, 900)], ids=["serial", "gang"])
def test_an_evicted_job_waits_for_the_schedds_next_count(sim, work):
    waits = waits_of(sim, work, EVICTION)
    assert 240 < waits["uncounted"] < 300
    assert waits.get("periodic-cycle", 0) <= 60
    hurried = waits_of(sim, work, EVICTION, {"at": 350, "command": "mc_reschedule"})
    assert hurried["uncounted"] == 10


def test_a_new_schedd_has_counted_every_job(sim):
    outage = {"at": 350, "crash": "schedd"}, {"at": 360, "restart": "schedd"}
    waits = waits_of(sim, job(900), EVICTION, *outage)
    assert (waits["uncounted"], waits["no-schedd"]) == (10, 10)


def test_a_gang_that_could_never_run_waits_in_vain_even_behind_another(sim):
    steps = gang(4, 2000), gang(4), {"at": 100, "submit": gang(5)}
    assert "earlier-gangs" not in waits_of(sim, *steps)
    assert "earlier-gangs" in waits_of(sim, *steps[:2], {"at": 100, "submit": gang(1)})


@pytest.mark.parametrize(
    ("queue", "expected"),
    [
        ("machine_count = 2\nqueue", "slots-draining"),
        ("machine_count = 1\nqueue 2", "slots-draining"),
        ("machine_count = 1\nqueue", "busy-slot"),
    ],
)
def test_a_gang_waits_for_draining_only_if_it_cannot_do_without_that_machine(sim, queue, expected):
    steps = (
        {"at": 1, "command": "mc_drain node1"},
        {"at": 2, "submit": "executable = job\n+SimRunTime = 100\nqueue"},
        {"at": 10, "submit": f"universe = parallel\nexecutable = job\n{queue}"},
        {"at": 500, "command": "mc_drain -cancel node1"},
    )
    waited = sim.play(*steps, nodes=2, until=600)["jobs"][1]["waited_for"]
    assert waited == {expected: 490 if expected == "slots-draining" else 92}
