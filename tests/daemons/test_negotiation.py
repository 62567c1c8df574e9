"""Vanilla jobs meet slots: cycles, two-way matching, ranks, partitionable slots, claim reuse."""

import pytest
from helpers import codes, job, phases, starts, static, statuses


def hosts(pool):
    return [each.get("RemoteHost", "").partition("@")[0] for each in pool.jobs()]


def test_a_job_starts_at_once_and_its_slot_is_freed_after(simulate):
    pool = simulate()
    pool.advance(10)
    pool.submit(job(60))
    assert phases(pool) == ["Claimed/Busy"] + ["Unclaimed/Idle"] * 3
    done = pool.wait("1.0")
    assert [(event.code, event.time) for event in pool.events("1.0")] == [(0, 10), (1, 10), (5, 70)]
    assert (done["ExitCode"], done["RemoteWallClockTime"], done["NumJobStarts"]) == (0, 60, 1)
    assert phases(pool) == ["Unclaimed/Idle"] * 4


@pytest.mark.parametrize(("submitted", "started"), [(7, 20), (20, 20), (45, 45), (65, 80)])
def test_reschedule_waits_out_the_cycle_delay(simulate, submitted, started):
    pool = simulate(profile="htcondor-23")
    pool.advance(submitted)
    pool.submit(job())
    pool.wait("1.0")
    assert starts(pool, "1.0") == [started]


def test_a_job_that_becomes_matchable_waits_for_the_periodic_cycle(simulate):
    pool = simulate()
    pool.submit(job(extra="requirements = time() - QDate > 100"))
    pool.wait("1.0")
    assert starts(pool, "1.0") == [120]


def test_both_sides_must_accept(simulate):
    pool = simulate(static(2) + 'START = SlotID == 2 || Project =?= "astro"')
    pool.submit(job(extra="requirements = SlotID == 1"))
    pool.submit(job(extra='requirements = SlotID == 1\n+Project = "astro"'))
    pool.submit(job())
    pool.advance(1)
    assert hosts(pool) == ["", "slot1", "slot2"]


def test_jobs_that_differ_only_in_what_eval_reads_are_told_apart(simulate):
    pool = simulate(static(4) + 'START = eval(strcat("TARGET.Wa", "nted"))')
    pool.submit(job(extra="+Wanted = $(Process) % 2 == 1", count=4))
    pool.advance(1)
    assert statuses(pool) == ["idle", "running", "idle", "running"]


def test_the_slots_rank_comes_before_the_jobs(simulate):
    pool = simulate(static(3) + "RANK = SlotID == 1 && Favourite =?= true")
    pool.submit(job(extra="rank = SlotID"))
    pool.submit(job(extra="rank = SlotID\n+Favourite = true"))
    pool.advance(1)
    assert hosts(pool) == ["slot3", "slot1"]


def test_a_claim_runs_job_after_job_by_priority_with_no_cycle(simulate):
    pool = simulate(static(1), profile="condor-6.6")
    pool.advance(30)
    pool.submit(job(10, "priority = 9"))
    for priority in 0, 5, 0:
        pool.submit(job(10, f"priority = {priority}"))
    pool.wait("4.0")
    assert [starts(pool, cluster) for cluster in "1234"] == [[30], [50], [40], [60]]
    assert pool.story().count(" claimed ") == 1


def test_a_worn_out_claim_is_given_back_and_matched_afresh(simulate):
    pool = simulate(static(1) + "CLAIM_WORKLIFE = 15")
    pool.submit(job(10, count=4))
    pool.wait("1")
    assert starts(pool, "1") == [0, 10, 20, 30]
    assert pool.story().count(" claimed ") == 2


def test_keep_claim_idle_saves_the_submitters_next_job_a_cycle(simulate):
    pool = simulate(static(1))
    pool.submit(job(10, "keep_claim_idle = 30"))
    pool.advance(20)
    pool.submit(job(10, "keep_claim_idle = 30"))
    pool.advance(39)
    assert (phases(pool), pool.story().count(" claimed ")) == (["Claimed/Idle"], 1)
    pool.advance(1)
    assert phases(pool) == ["Unclaimed/Idle"]


def test_a_kept_claim_counts_against_max_jobs_running_only_while_it_runs_a_job(simulate):
    pool = simulate(static(2) + "MAX_JOBS_RUNNING = 1")
    pool.submit(job(10, "keep_claim_idle = 50\naccounting_group_user = ann"))
    pool.advance(20)
    pool.submit(job(100, "accounting_group_user = bob"))
    pool.advance(10)
    pool.submit(job(10, "accounting_group_user = ann"))
    pool.wait("3.0")
    assert [starts(pool, cluster) for cluster in "123"] == [[0], [20], [120]]


def test_submitters_share_the_pool_evenly(simulate):
    pool = simulate(profile="htcondor-23")
    for user in "ann", "bob":
        pool.submit(job(600, f"accounting_group = lab\naccounting_group_user = {user}", count=4))
    pool.advance(30)
    assert statuses(pool) == ["running", "running", "idle", "idle"] * 2


def test_max_jobs_running(simulate):
    pool = simulate(config="MAX_JOBS_RUNNING = 3")
    pool.submit(job(10, count=5))
    pool.wait("1")
    assert starts(pool, "1") == [0, 0, 0, 10, 10]


def test_one_cycle_fills_a_partitionable_slot_and_it_is_whole_again_after(simulate):
    pool = simulate("NUM_CPUS = 8\nMEMORY = 4096", profile="htcondor-23")
    pool.submit(job(100, "request_cpus = 2\nrequest_memory = 1000", count=5))
    pool.advance(21)
    shape = [(slot["SlotType"], slot["Cpus"], slot["Memory"]) for slot in pool.slots()]
    assert shape == [("Partitionable", 0, 0)] + [("Dynamic", 2, 1024)] * 4
    pool.wait("1")
    assert starts(pool, "1") == [20, 20, 20, 20, 120]
    pool.advance(1)
    assert [(slot["Cpus"], slot["Memory"]) for slot in pool.slots()] == [(8, 4096)]


def test_a_big_job_gets_the_room_that_small_ones_leave(simulate):
    pool = simulate("NUM_CPUS = 4")
    pool.submit(job(10, count=4))
    pool.submit(job(10, "request_cpus = 4"))
    pool.wait("2.0")
    assert starts(pool, "2.0") == [10]


def test_a_claim_that_is_refused_again_and_again_backs_off(simulate):
    pool = simulate("NUM_CPUS = 8\nSTART = PartitionableSlot =?= true")
    pool.submit(job())
    pool.advance("10m")
    assert (pool.job("1.0").status, codes(pool, "1.0")) == ("idle", [0])
    assert 5 < pool.story().count("claim refused") < 30


def test_a_slot_that_its_owner_keeps_takes_a_job_only_once_it_is_let_go(simulate):
    pool = simulate(static(1) + "START = KeyboardIdle >= 100\nIS_OWNER = START =?= false")
    pool.submit(job())
    assert phases(pool) == ["Owner/Idle"]
    pool.wait("1.0")
    assert starts(pool, "1.0") == [100]


def test_slots_see_each_others_state(simulate):
    pool = simulate(
        static(2) + 'STARTD_SLOT_ATTRS = State\nSTART = SlotID == 2 || Slot2_State != "Claimed"'
    )
    pool.submit(job(100, "requirements = SlotID == 2"))
    pool.advance(1)
    pool.submit(job(100, "requirements = SlotID == 1"))
    pool.wait("2.0")
    assert starts(pool, "2.0") == [100]


def test_an_idle_pool_does_nothing_but_its_periodic_cycles(simulate):
    pool = simulate()
    pool.submit(job(extra="requirements = false"))
    pool.advance("1h")
    assert pool.story("negotiator").count(" cycle ") == 62


@pytest.mark.parametrize("policy", ['State =!= "Claimed"', 'Slot1_State =!= "Claimed"'])
def test_a_slot_that_turns_a_job_down_once_claimed_is_tried_ever_more_slowly(simulate, policy):
    pool = simulate(static(1) + f"STARTD_SLOT_ATTRS = State\nSTART = {policy}")
    pool.submit(job())
    pool.advance("10m")
    assert codes(pool, "1.0") == [0]
    assert 5 < pool.story().count(" claimed ") < 30


def test_time_passes_for_a_job_that_fails_at_once_for_ever(simulate):
    pool = simulate()
    pool.submit("executable = /bin/false\non_exit_remove = ExitCode == 0\nqueue")
    pool.advance(9.5)
    assert pool.job("1.0")["NumJobCompletions"] == 10


def test_a_job_that_a_limit_refuses_does_not_keep_out_one_without_it(simulate):
    pool = simulate("DB_LIMIT = 2", profile="htcondor-23")
    pool.submit(job(extra="concurrency_limits = db:3"))
    [plain] = pool.submit(job())
    pool.advance(200)
    assert pool.job(plain).status == "completed"
