"""Draining, vacating and stopping machines, the defrag daemon, and joining dynamic slots."""

import json

import pytest
from helpers import codes, job, phases, starts, static, statuses

from minicondor.classad import Ad
from minicondor.config import load_config
from minicondor.scheduling.defrag import defrag_policy, plan_look
from minicondor.sim.pool import HOST

MACHINE = "pool.example.org"
RETIRING = "MAXJOBRETIREMENTTIME = 1000\nMachineMaxVacateTime = 100\n"
CARVED = "NUM_CPUS = 2\nMEMORY = 2048\n"
DEFRAG = "DAEMON_LIST = $(DAEMON_LIST) DEFRAG\nDEFRAG_DRAINING_MACHINES_PER_HOUR = 6\n"


def evictions(pool, job_id):
    return [event.time for event in pool.events(job_id) if event.code == 4]


def run(pool, command):
    done = pool.run(command)
    assert done.status == 0, done.stderr


def test_a_drained_machine_lets_its_job_finish_and_starts_none_until_a_cancel(simulate):
    pool = simulate(static(2) + RETIRING)
    pool.submit(job(300))
    pool.advance(10)
    run(pool, f"mc_drain -reason kernel {MACHINE}")
    pool.submit(job())
    assert phases(pool) == ["Claimed/Retiring", "Drained/Retiring"]
    assert {slot["DrainReason"] for slot in pool.slots()} == {"kernel"}
    answer = json.loads(pool.run("mc_why --json 2.0").stdout)
    assert (answer["cause"], answer["never"]) == ("slots-draining", False)
    assert "already in progress" in pool.run(f"mc_drain {MACHINE}").stderr
    pool.advance(1000)
    assert (codes(pool, "1.0"), phases(pool)) == ([0, 1, 5], ["Drained/Idle"] * 2)
    run(pool, f"mc_drain -cancel {MACHINE}")
    assert phases(pool) == ["Claimed/Busy", "Unclaimed/Idle"]
    assert not any("Draining" in slot for slot in pool.slots())


@pytest.mark.parametrize(
    ("flag", "first", "second"), [("-graceful", 1000, 1400), ("-quick", 600, 600)]
)
def test_only_the_last_job_to_retire_is_signalled_before_its_time(simulate, flag, first, second):
    pool = simulate(static(2) + RETIRING)
    pool.submit(job("1d"))
    pool.advance(500)
    pool.submit(job("1d"))
    pool.advance(100)
    run(pool, f"mc_drain {flag} {MACHINE}")
    pool.advance(2000)
    assert [evictions(pool, "1.0"), evictions(pool, "2.0")] == [[first], [second]]


def test_a_cancel_leaves_a_retiring_job_running_and_a_false_check_drains_nothing(simulate):
    pool = simulate(static(1) + RETIRING)
    pool.submit(job(2000))
    pool.advance(10)
    assert pool.run(f"mc_drain -check 'ExpectedMachineQuickDrainingBadput < 100' {MACHINE}").status
    run(pool, f"mc_drain -check 'ExpectedMachineQuickDrainingBadput == 110' {MACHINE}")
    assert pool.run(f"mc_drain -cancel -request-id 2 {MACHINE}").status
    run(pool, f"mc_drain -cancel -request-id 1 {MACHINE}")
    pool.advance(3000)
    assert codes(pool, "1.0") == [0, 1, 5]


def test_backfill_jobs_are_evicted_when_the_last_earlier_job_ends(simulate):
    pool = simulate(CARVED + RETIRING)
    pool.submit(job(300))
    pool.advance(10)
    run(pool, f"mc_drain -start 'TARGET.Backfill =?= true' {MACHINE}")
    pool.submit(job())
    pool.submit(job("1d", "+Backfill = true"))
    pool.advance(2000)
    assert (starts(pool, "2.0"), starts(pool, "3.0"), evictions(pool, "3.0")) == ([], [10], [300])


@pytest.mark.parametrize(
    ("flag", "ending"), [("-graceful", 900), ("-peaceful", None), ("-fast", 10)]
)
def test_a_startd_that_is_switched_off_goes_when_its_jobs_have(simulate, flag, ending):
    pool = simulate(static(2) + RETIRING)
    pool.submit(job(2000))
    pool.advance(10)
    run(pool, f"mc_off {flag} -startd")
    pool.submit(job())
    pool.advance(3000)
    assert (evictions(pool, "1.0"), pool.slots()) == ([ending] if ending else [], [])
    assert starts(pool, "2.0") == []
    run(pool, "mc_on -startd")
    pool.advance(100)
    assert len(starts(pool, "2.0")) == 1


def test_mc_on_calls_off_a_shutdown_that_is_under_way(simulate):
    pool = simulate(static(1))
    pool.submit(job(100))
    pool.advance(10)
    run(pool, "mc_off -peaceful -startd")
    run(pool, "mc_on -startd")
    pool.advance(200)
    assert phases(pool) == ["Unclaimed/Idle"]


@pytest.mark.parametrize(("target", "evicted"), [(MACHINE, [1, 1]), (f"slot2@{MACHINE}", [0, 1])])
def test_vacate_evicts_a_machine_or_one_slot(simulate, target, evicted):
    pool = simulate(static(2) + RETIRING)
    pool.submit(job(100, count=2))
    pool.advance(10)
    run(pool, f"mc_vacate {target}")
    pool.wait("1")
    assert [len(evictions(pool, name)) for name in ("1.0", "1.1")] == evicted


@pytest.mark.parametrize(("defrag", "started"), [("", False), (DEFRAG, True)])
def test_defrag_lets_a_wide_job_in_among_endless_narrow_ones(simulate, defrag, started):
    pool = simulate(CARVED + RETIRING + "CLAIM_WORKLIFE = -1\n" + defrag, profile="htcondor-23")
    pool.submit("executable = x\n+SimRunTime = 100 + 37 * (ProcId % 3)\nqueue 100")
    pool.advance(100)
    pool.submit(job(60, "request_cpus = 2\npriority = 1"))
    pool.advance(1000)
    assert bool(starts(pool, "2.0")) is started
    assert 4 not in codes(pool, "1")


def look(knobs, slots, last=10, now=20):
    environ = {f"_CONDOR_DEFRAG_{name}": str(value) for name, value in knobs.items()}
    policy = defrag_policy(load_config(None, host=HOST, environ=environ))
    ads = [Ad({"Name": f"slot1@{n}", "TotalSlotCpus": 4, **slot}) for n, slot in enumerate(slots)]
    plan = plan_look(policy, ads, last, now)
    return [[ads.index(ad) for ad in chosen] for chosen in (plan.drain, plan.cancel)]


def test_a_look_takes_the_best_ranked_fragments_within_its_limits():
    slots = [{"Cpus": 4}, {"Cpus": 1}, {"Cpus": 3}, {"Cpus": 2}, {"Cpus": 4, "Draining": True}]
    knobs = {"DRAINING_MACHINES_PER_HOUR": 12, "RANK": "Cpus"}
    assert look(knobs, slots) == [[2, 3], [4]]
    assert look({**knobs, "REQUIREMENTS": "Cpus < 3"}, slots) == [[3, 1], [4]]
    assert look({**knobs, "MAX_WHOLE_MACHINES": 2}, slots) == [[], [4]]
    assert look({**knobs, "MAX_CONCURRENT_DRAINING": 1}, slots) == [[], [4]]


def test_a_rate_of_less_than_one_a_look_is_made_up_at_the_hour():
    slots, knobs = [{"Cpus": 1}] * 3, {"DRAINING_MACHINES_PER_HOUR": 2}
    assert look(knobs, slots)[0] == []
    assert len(look(knobs, slots, last=3500, now=4100)[0]) == 2


@pytest.mark.parametrize(("knob", "expected"), [("true", ["idle", "idle", "running", "running"]),
                                                ("false", ["running"] * 3 + ["idle"])])  # fmt: skip
def test_a_job_that_the_machine_prefers_evicts_as_many_as_it_needs(simulate, knob, expected):
    pool = simulate(f"NUM_CPUS = 3\nALLOW_PSLOT_PREEMPTION = {knob}\nRANK = RequestCpus")
    pool.submit(job("1d", count=3))
    pool.advance(10)
    pool.submit(job("1d", "request_cpus = 2"))
    pool.advance(100)
    assert [*sorted(statuses(pool)[:3]), statuses(pool)[3]] == expected


def test_a_job_that_a_draining_machine_has_room_for_is_told_so(simulate):
    pool = simulate("MINICONDOR_NODES = 2\n" + CARVED + RETIRING)
    pool.submit(job(500, count=3))
    pool.advance(10)
    [roomy] = [slot["Machine"] for slot in pool.slots("PartitionableSlot && Cpus == 1")]
    run(pool, f"mc_drain {roomy}")
    pool.submit(job())
    pool.advance(10)
    assert json.loads(pool.run("mc_why --json 2.0").stdout)["cause"] == "slots-draining"


def test_a_job_costs_a_graceful_drain_its_whole_retirement_whenever_it_began(simulate):
    pool = simulate(static(2) + RETIRING + DEFRAG + "DEFRAG_INTERVAL = 0\n")
    for pause in 0.3, 10.4:
        pool.advance(pause)
        pool.submit(job(2000))
    pool.advance(400)
    assert {slot["ExpectedMachineGracefulDrainingBadput"] for slot in pool.slots()} == {2000}


def test_a_machine_whose_ad_understates_the_cost_refuses_and_the_next_is_drained(simulate):
    policy = "MAXJOBRETIREMENTTIME = 5000\nDEFRAG_MAX_CONCURRENT_DRAINING = 1\n"
    pool = simulate("MINICONDOR_NODES = 2\n" + CARVED + DEFRAG + policy)
    pool.submit(job(2000, 'requirements = Machine == "node1"'))
    pool.advance(590)
    pool.submit(job(2000, 'request_cpus = 2\nrequirements = Machine == "node2"'))
    pool.advance(20)
    assert {slot["Machine"] for slot in pool.slots() if "Draining" in slot} == {"node1"}
