"""Gangs: all nodes or none, in order, on dedicated slots, with claims kept for a while."""

import pytest
from helpers import DEDICATED, codes, gang, job, phases, starts, static, statuses

ROLES = 'STARTD_ATTRS = $(STARTD_ATTRS) Role\nRole = "worker"\nSLOT1_Role = "head"\n'


def slots_of(pool, job_id):
    return [name.partition("@")[0] for name in pool.job(job_id)["AllRemoteHosts"].split(",")]


def test_a_gang_logs_each_node_and_then_itself(simulate):
    pool = simulate()
    pool.submit(gang(3))
    running = pool.wait("1.0", "running")
    assert running["Scheduler"] == "DedicatedScheduler@pool.example.org"
    assert (running["CurrentHosts"], running["RemoteHost"]) == (3, "slot1@node1")
    pool.wait("1.0")
    assert codes(pool, "1.0") == [0, 14, 14, 14, 1, 15, 15, 15, 5]


def test_no_node_starts_until_all_can(simulate):
    pool = simulate()
    pool.submit(job(100))
    pool.advance(1)
    pool.submit(gang(4))
    pool.advance(50)
    assert phases(pool) == ["Claimed/Busy"] + ["Claimed/Idle"] * 3
    assert codes(pool, "2.0") == [0]
    submitters = pool.run("mc_status -submitters -af Name IdleJobs").stdout
    assert "DedicatedScheduler@pool.example.org 1\n" in submitters
    pool.wait("2.0")
    assert starts(pool, "2.0") == [100]
    assert pool.story().count("sent RESCHEDULE") < 8


def test_mpi_procs_are_a_gang_each_and_parallel_procs_one_together(simulate):
    pool = simulate()
    assert pool.submit(gang(4, universe="mpi", count=2)) == ["1.0", "1.1"]
    pool.wait("1")
    assert starts(pool, "1") == [0, 60]
    pool.submit(gang(2, count=2))
    pool.wait("2", "running")
    assert len(slots_of(pool, "2.0")) == 4
    pool.wait("2")
    assert [each.id for each in pool.jobs()] == ["1.0", "1.1", "2.0"]


@pytest.mark.parametrize(("fifo", "small_starts"), [(True, 120), (False, 1)])
def test_a_waiting_gang_blocks_later_ones_unless_told_not_to(simulate, fifo, small_starts):
    pool = simulate(config=f"DEDICATED_SCHEDULER_USE_FIFO = {fifo}")
    pool.submit(gang(2))
    pool.advance(1)
    pool.submit(gang(4))
    pool.submit(gang(2, 10))
    pool.wait("2.0")
    pool.wait("3.0")
    assert (starts(pool, "2.0"), starts(pool, "3.0")) == ([60], [small_starts])


def test_priority_comes_before_order(simulate):
    pool = simulate()
    pool.submit(gang(4))
    pool.advance(1)
    pool.submit(gang(4))
    pool.submit(gang(4, extra="priority = 1"))
    pool.wait("2.0")
    assert [starts(pool, cluster) for cluster in "123"] == [[0], [120], [60]]


def test_a_gang_too_big_for_the_pool_claims_nothing_and_blocks_nobody(simulate):
    pool = simulate()
    pool.submit(gang(5))
    assert phases(pool) == ["Unclaimed/Idle"] * 4
    pool.submit(gang(2))
    pool.wait("2.0")
    assert "could never run it" in pool.story("1.0")


def test_a_gang_uses_only_slots_dedicated_to_its_scheduler(simulate):
    pool = simulate(static(4) + DEDICATED + 'SLOT2_DedicatedScheduler = "DedicatedScheduler@far"')
    pool.submit(gang(4))
    pool.submit(gang(3))
    pool.wait("2.0", "running")
    assert slots_of(pool, "2.0") == ["slot1", "slot3", "slot4"]
    assert pool.job("1.0").status == "idle"


@pytest.mark.parametrize(("timeout", "kept_at_1000"), [(30, False), (0, True)])
def test_idle_claims_are_kept_for_the_unused_claim_timeout(simulate, timeout, kept_at_1000):
    pool = simulate(nodes=1, config=f"UNUSED_CLAIM_TIMEOUT = {timeout}")
    pool.submit(gang(1))
    pool.wait("1.0")
    pool.submit(job())
    pool.advance(29)
    assert phases(pool) == ["Claimed/Idle"]
    pool.advance(1000)
    assert starts(pool, "2.0") == ([] if kept_at_1000 else [90])


def test_the_default_pool_gives_back_only_the_claims_that_no_gang_has_gathered(simulate):
    pool = simulate()
    pool.submit(job(1000))
    pool.advance(1)
    pool.submit(gang(4, 10))
    pool.advance(900)
    assert pool.story().count(" claimed ") == 4
    pool.wait("2.0")
    pool.advance(1)
    assert phases(pool) == ["Claimed/Idle"] * 4
    pool.advance(1)
    assert phases(pool) == ["Unclaimed/Idle"] * 4


def test_a_gangs_claims_take_no_other_gang_after_their_worklife(simulate):
    pool = simulate(config="CLAIM_WORKLIFE = 100\nUNUSED_CLAIM_TIMEOUT = 0")
    pool.submit(gang(4, 60, count=3, universe="mpi"))
    pool.wait("1")
    assert (starts(pool, "1"), pool.story().count(" claimed ")) == ([0, 60, 120], 8)
    pool.advance(39)
    assert phases(pool) == ["Claimed/Idle"] * 4
    pool.advance(1)
    assert phases(pool) == ["Unclaimed/Idle"] * 4


def test_claims_gathered_for_a_gang_go_once_it_is_removed(simulate):
    pool = simulate(profile="htcondor-23")
    pool.submit(job("1d"))
    pool.advance(100)
    pool.submit(gang(4))
    pool.advance(300)
    assert phases(pool).count("Claimed/Idle") == 3
    pool.remove("2.0")
    pool.advance(601)
    assert phases(pool).count("Unclaimed/Idle") == 3


def test_a_timeout_shorter_than_the_pass_delay_does_not_lose_fresh_claims(simulate):
    pool = simulate(config="UNUSED_CLAIM_TIMEOUT = 1\nDEDICATED_SCHEDULER_PASS_DELAY = 5")
    pool.submit(gang(4))
    pool.wait("1.0")
    assert starts(pool, "1.0") == [10]


def test_each_proc_gets_slots_that_it_matches(simulate):
    pool = simulate(static(3) + DEDICATED + ROLES)
    with pytest.warns(UserWarning, match="queue"):
        pool.submit(gang(2) + '\nrequirements = Role == "head"\nmachine_count = 1\nqueue')
    pool.wait("1", "running")
    assert slots_of(pool, "1.0") == ["slot2", "slot3", "slot1"]


def test_a_scheduling_group_keeps_a_gang_together(simulate):
    groups = "STARTD_ATTRS = $(STARTD_ATTRS) ParallelSchedulingGroup\n"
    groups += 'ParallelSchedulingGroup = ifThenElse(SlotID % 2 == 1, "odd", "even")'
    pool = simulate(static(5) + DEDICATED + groups)
    pool.submit(gang(4, extra="+WantParallelSchedulingGroups = true"))
    pool.submit(gang(3, extra="+WantParallelSchedulingGroups = true"))
    pool.wait("2.0", "running")
    assert slots_of(pool, "2.0") == ["slot1", "slot3", "slot5"]
    assert pool.job("1.0").status == "idle"


def test_dynamic_slots_of_the_wrong_size_are_given_back_for_the_next_gang(simulate):
    pool = simulate("NUM_CPUS = 8\nUNUSED_CLAIM_TIMEOUT = 0\n" + DEDICATED)
    pool.submit(gang(6))
    pool.submit(gang(2, extra="request_cpus = 4"))
    pool.wait("2.0")
    assert starts(pool, "2.0") == [60]


@pytest.mark.parametrize(
    ("policy", "finished", "node_endings"), [("WAIT_FOR_NODE0", 10, 1), ("WAIT_FOR_ALL", 30, 3)]
)
def test_node_0_decides_the_outcome(simulate, policy, finished, node_endings):
    pool = simulate()
    pool.submit(
        gang(
            3,
            extra=f'+ParallelShutdownPolicy = "{policy}"\n'
            "+SimRunTime = 10 * (Node + 1)\n+SimExitCode = Node + 4",
        )
    )
    assert pool.wait("1.0")["ExitCode"] == 4
    assert (pool.events("1.0")[-1].time, codes(pool, "1.0").count(15)) == (finished, node_endings)


def test_any_failing_rank_ends_an_mpi_job_with_its_status(simulate):
    pool = simulate()
    failing = "+SimRunTime = Node == 2 ? 5 : 100\n+SimExitCode = Node == 2 ? 9 : 0"
    pool.submit(gang(4, extra=failing, universe="mpi"))
    assert (pool.wait("1.0")["ExitCode"], pool.time()) == (9, 5)


def test_acting_on_one_proc_acts_on_the_whole_gang(simulate):
    pool = simulate()
    pool.submit(gang(1, count=2))
    pool.advance(1)
    pool.hold("1.1")
    assert (statuses(pool), phases(pool)[:2]) == (["held"] * 2, ["Claimed/Idle"] * 2)
    pool.release("1.0")
    pool.advance(1)
    pool.remove("1.1")
    pool.advance(1)
    start = [14, 14, 1]
    assert codes(pool, "1") == [0, *start, 4, 12, 13, 13, *start, 4, 9]
    assert statuses(pool) == ["removed"]


def test_nodes_of_unlike_sizes_get_the_partitionable_slots_that_were_planned(simulate):
    pool = simulate("NUM_CPUS = 4\n" + DEDICATED, nodes=2)
    with pytest.warns(UserWarning, match="queue"):
        pool.submit(gang(2) + "\nrequest_cpus = 3\nqueue")
    pool.wait("1.0")
    assert (starts(pool, "1.0"), pool.story().count(" claimed ")) == ([0], 4)


def test_a_gang_does_not_evict_for_ever_to_get_a_slot_of_the_wrong_size(simulate):
    machine = "NUM_CPUS = 3\nMEMORY = 3072\nRANK = Scheduler =?= $(DedicatedScheduler)"
    pool = simulate(DEDICATED + machine)
    pool.network(delay=0.02)
    [wide] = pool.submit(job(100, "request_cpus = 2"))
    pool.wait(wide, "running")
    [three] = pool.submit(gang(3, 10))
    pool.wait(three, "completed", timeout=300)
    assert pool.wait(wide, "completed", timeout=300)["NumJobStarts"] <= 2


@pytest.mark.parametrize(("eager", "start"), [(True, 2), (False, 30)])
def test_only_an_eager_pool_gives_idle_claims_to_a_gang_before_the_count(simulate, eager, start):
    timers = "SCHEDD_MIN_INTERVAL = 30\nUNUSED_CLAIM_TIMEOUT = 600"
    pool = simulate(config=f"{timers}\nSCHEDD_RESCHEDULE_ON_FREED_SLOT = {eager}")
    pool.submit(gang(4, 1))
    pool.advance(2)
    [second] = pool.submit(gang(4, 1))
    pool.wait(second, "running")
    assert pool.time() == start


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("front", "front@pool.example.org"),
        ("front@elsewhere", "front@elsewhere"),
        ("pool", "pool.example.org"),
    ],
)
def test_the_default_pool_runs_gangs_whatever_its_schedd_is_called(simulate, typed, name):
    pool = simulate(config=f"SCHEDD_NAME = {typed}")
    [first] = pool.submit(gang(2))
    assert pool.wait(first)["Scheduler"] == f"DedicatedScheduler@{name}"
    assert pool.run(f"mc_q -name {typed}").status == 0


@pytest.mark.parametrize("make", [job, lambda *rest: gang(2, *rest)])
def test_a_job_that_is_submitted_with_the_dates_of_an_earlier_run_starts(simulate, make):
    pool = simulate()
    [submitted] = pool.submit(make(2, "+JobCurrentStartExecutingDate = 1700000000\n"))
    assert pool.wait(submitted)["NumJobStarts"] == 1


def test_slots_won_for_a_later_gang_are_not_given_back_and_won_again_for_ever(simulate):
    pool = simulate(DEDICATED + "MINICONDOR_NODES = 3\nNUM_CPUS = 2\n")
    pool.submit(job(100, 'requirements = Machine == "node1"'))
    pool.submit(job(100, 'requirements = Machine == "node3"\nrequest_cpus = 2'))
    pool.advance(1)
    [wide] = pool.submit(gang(2, 10, 'requirements = Machine != "node3"\nrequest_cpus = 2'))
    [narrow] = pool.submit(gang(2, 10))
    assert [pool.wait(each)["JobStatus"] for each in (wide, narrow)] == [4, 4]
