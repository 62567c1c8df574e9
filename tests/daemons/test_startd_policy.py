"""The machine's own policy: suspension, eviction, retirement, preemption by rank, resources."""

import pytest
from helpers import DEDICATED, codes, gang, job, phases, starts, static


def timeline(pool, job_id):
    return [(event.code, event.time) for event in pool.events(job_id)]


def test_a_job_is_suspended_while_the_owner_is_there_and_then_goes_on(simulate):
    pool = simulate(
        static(1)
        + """
        OwnerIsHere = (KeyboardIdle >= 20 && KeyboardIdle < 50)
        WANT_SUSPEND = true
        SUSPEND = $(OwnerIsHere)
        CONTINUE = !SUSPEND
        """
    )
    pool.submit(job(60))
    pool.advance(30)
    assert (phases(pool), pool.job("1.0")["JobStatus"]) == (["Claimed/Suspended"], 7)
    assert "0 running, 0 held, 1 suspended" in pool.run("mc_q").stdout
    done = pool.wait("1.0")
    assert timeline(pool, "1.0") == [(0, 0), (1, 0), (10, 20), (11, 50), (5, 90)]
    assert (done["TotalSuspensions"], done["CumulativeSuspensionTime"]) == (1, 30)


def test_a_job_suspended_for_too_long_is_evicted(simulate):
    pool = simulate(
        static(1)
        + """
        WANT_SUSPEND = TARGET.JobRunCount == 1
        SUSPEND = true
        CONTINUE = false
        PREEMPT = Activity == "Suspended" && time() - EnteredCurrentActivity >= 100
        """
    )
    pool.submit(job(60))
    pool.wait("1.0")
    assert timeline(pool, "1.0")[2:] == [(10, 5), (11, 105), (4, 105), (1, 105), (5, 165)]


def test_holding_a_suspended_job(simulate):
    pool = simulate(static(1) + "WANT_SUSPEND = true\nSUSPEND = true\nCONTINUE = false")
    pool.submit(job(60))
    pool.advance(10)
    pool.hold("1.0")
    assert (phases(pool), pool.job("1.0")["JobStatus"]) == (["Unclaimed/Idle"], 5)


@pytest.mark.parametrize(
    ("config", "asked", "evicted"),
    [
        ("", "", 10),
        ("MAXJOBRETIREMENTTIME = 100\nWANT_VACATE = false", "", 100),
        ("MAXJOBRETIREMENTTIME = 100\nMachineMaxVacateTime = 30", "", 70),
        ("MAXJOBRETIREMENTTIME = 100\nWANT_VACATE = false", "max_job_retirement_time = 40", 40),
    ],
)
def test_preempt_evicts_once_the_retirement_time_is_up(simulate, config, asked, evicted):
    pool = simulate(static(1) + f"PREEMPT = time() - JobStart >= 10\n{config}")
    pool.submit(job(1000, asked))
    pool.advance(9.5)
    assert phases(pool) == ["Claimed/Busy"]
    pool.advance(100)
    assert timeline(pool, "1.0")[2] == (4, evicted)


@pytest.mark.parametrize("promise", ["7200", "2 * 3600"])
def test_a_slot_shows_what_is_left_of_its_jobs_retirement(simulate, promise):
    pool = simulate(static(1) + f"PREEMPT = TotalJobRunTime > 50\nMAXJOBRETIREMENTTIME = {promise}")
    pool.submit(job(20000))
    pool.advance(100)
    assert pool.run("mc_status -af Activity RetirementTimeRemaining").stdout == "Retiring 7100\n"


def test_a_job_that_ends_within_its_retirement_is_not_evicted(simulate):
    pool = simulate(static(1) + "PREEMPT = true\nMAXJOBRETIREMENTTIME = 1000")
    pool.submit(job(60, count=2))
    pool.advance(30)
    assert phases(pool) == ["Claimed/Retiring"]
    pool.wait("1")
    assert codes(pool, "1.0") == codes(pool, "1.1") == [0, 1, 5]
    assert pool.story().count(" claimed ") == 2


def test_want_hold_turns_an_eviction_into_a_hold(simulate):
    pool = simulate(
        static(1) + "use POLICY : Want_Hold_If(Late, 42, too slow)\nLate = (time() - JobStart > 20)"
    )
    pool.submit(job(60))
    held = pool.wait("1.0", "held")
    assert (held["HoldReasonCode"], held["HoldReasonSubCode"]) == (21, 42)
    assert held["HoldReason"] == "Error from slot1@pool.example.org: too slow"


def test_an_owner_slot_takes_a_job_that_its_start_accepts(simulate):
    pool = simulate(static(1) + "IS_OWNER = true")
    assert phases(pool) == ["Owner/Idle"]
    pool.submit(job())
    pool.wait("1.0")
    assert phases(pool) == ["Owner/Idle"]


def test_an_idle_claim_ends_when_start_turns_false(simulate):
    pool = simulate(static(1) + DEDICATED + "UNUSED_CLAIM_TIMEOUT = 0\nSTART = KeyboardIdle < 100")
    pool.submit(gang(1, 10))
    pool.advance(90)
    assert phases(pool) == ["Claimed/Idle"]
    pool.advance(20)
    assert phases(pool) == ["Unclaimed/Idle"]


def test_a_gang_that_rank_prefers_evicts_a_job_which_runs_again_after(simulate):
    pool = simulate(static(2) + DEDICATED + "RANK = Scheduler =?= $(DedicatedScheduler)")
    pool.submit(job(100))
    pool.advance(10)
    pool.submit(gang(2, 30))
    pool.wait("1.0")
    assert starts(pool, "2.0") == [10]
    assert timeline(pool, "1.0")[1:] == [(1, 0), (4, 10), (1, 42), (5, 142)]


@pytest.mark.parametrize(
    ("early", "activity", "evicted"), [(True, "Retiring", 100), (False, "Busy", 130)]
)
def test_rank_preemption_respects_retirement(simulate, early, activity, evicted):
    pool = simulate(
        static(1) + "RANK = Favourite =?= true\nMAXJOBRETIREMENTTIME = 100\nWANT_VACATE = false\n"
        f"NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = {early}"
    )
    pool.submit(job(1000))
    pool.advance(10)
    pool.submit(job(10, "+Favourite = true"))
    assert phases(pool) == [f"Claimed/{activity}"]
    pool.wait("2.0")
    assert starts(pool, "2.0") == [evicted]


def test_a_retiring_job_is_reprieved_if_its_rival_is_removed(simulate):
    pool = simulate(
        static(1) + "RANK = Favourite =?= true\nMAXJOBRETIREMENTTIME = 5000\n"
        "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true"
    )
    pool.submit(job(10000))
    pool.advance(10)
    pool.submit(job(10, "+Favourite = true"))
    pool.advance(10)
    pool.remove("2.0")
    assert phases(pool) == ["Claimed/Busy"]
    pool.wait("1.0")
    assert codes(pool, "1.0") == [0, 1, 5]


def test_each_job_gets_gpus_of_its_own(simulate):
    pool = simulate("NUM_CPUS = 8\nMACHINE_RESOURCE_GPUs = GPU-a, GPU-b, GPU-c")
    pool.submit(job(100, "request_gpus = 2"))
    pool.submit(job(10, "request_gpus = 1", count=2))
    pool.submit(job(10))
    pool.wait("1.0")
    assert [each.get("AssignedGPUs") for each in pool.jobs()] == [
        "GPU-a,GPU-b",
        "GPU-c",
        "GPU-c",
        None,
    ]
    assert (starts(pool, "2"), starts(pool, "3")) == ([0, 10], [0])
    pool.advance(1)
    assert [(slot["GPUs"], slot["TotalGPUs"]) for slot in pool.slots()] == [(3, 3)]


def test_static_slots_divide_counted_resources(simulate):
    pool = simulate(static(2) + "MACHINE_RESOURCE_Tokens = 2 * 3\nMACHINE_RESOURCE_GPUs = g0")
    assert [(slot["Tokens"], slot["GPUs"]) for slot in pool.slots()] == [(3, 0), (3, 0)]
