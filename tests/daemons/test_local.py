"""The scheduler and local universes: jobs that run beside the schedd, and take no slot."""

import pytest
from helpers import codes, job, phases, static, statuses

UNIVERSES = pytest.mark.parametrize("universe", ["scheduler", "local"])


@UNIVERSES
def test_a_job_runs_with_no_slot_and_no_negotiator(simulate, universe):
    pool = simulate(static(1))
    pool.run("mc_off -daemon negotiator")
    pool.submit(job(60, f"universe = {universe}\n+SimExitCode = 7"))
    assert (phases(pool), statuses(pool)) == (["Unclaimed/Idle"], ["running"])
    assert "RemoteHost" not in pool.job("1.0")
    assert (pool.wait("1.0")["ExitCode"], codes(pool, "1.0")) == (7, [0, 1, 5])


@pytest.mark.parametrize(
    ("universe", "limit"),
    [
        ("local", "START_LOCAL_UNIVERSE = TotalLocalJobsRunning < 2"),
        ("scheduler", "START_SCHEDULER_UNIVERSE = TotalSchedulerJobsRunning < 2"),
        ("scheduler", "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER = 2"),
    ],
)
def test_jobs_over_a_limit_wait_and_go_by_priority(simulate, universe, limit):
    pool = simulate(static(1) + limit)
    pool.submit(job(60, f"universe = {universe}\npriority = $(Process)", 3))
    pool.advance(59)
    assert statuses(pool) == ["idle", "running", "running"]
    pool.advance(2)
    assert statuses(pool) == ["running", "completed", "completed"]


def test_a_refused_job_does_not_block_the_next(simulate):
    pool = simulate(static(1) + "START_LOCAL_UNIVERSE = TARGET.ProcId != 0")
    pool.submit(job(60, "universe = local", 2))
    pool.advance(1)
    assert statuses(pool) == ["idle", "running"]


@UNIVERSES
def test_the_schedd_offers_one_core(simulate, universe):
    pool = simulate(static(4))
    pool.submit(job(60, f"universe = {universe}\nrequest_cpus = 2"))
    pool.advance(1000)
    assert statuses(pool) == ["idle"]
    pool.run("mc_qedit 1 RequestCpus 1")
    pool.advance(1)
    assert statuses(pool) == ["running"]


@UNIVERSES
def test_a_job_dies_with_its_schedd_and_the_next_starts_it_again(simulate, universe):
    pool = simulate()
    pool.submit(job(60, f"universe = {universe}"))
    pool.advance(10)
    pool.run("mc_off -daemon schedd")
    pool.run("mc_on -daemon schedd")
    assert (pool.wait("1.0")["NumJobStarts"], codes(pool, "1.0")) == (2, [0, 1, 4, 1, 5])


def test_the_schedds_totals_count_these_jobs_as_running_and_not_as_idle(simulate):
    pool = simulate("START_LOCAL_UNIVERSE = TotalLocalJobsRunning < 1")
    pool.submit(job(60, "universe = local", 2))
    pool.submit(job(60, "universe = scheduler"))
    pool.advance(1)
    totals = pool.run("mc_status -schedd -af TotalRunningJobs TotalIdleJobs ShadowsRunning")
    assert totals.stdout == "2 0 1\n"


def test_dependants_that_are_too_costly_to_find_are_left(simulate):
    pool = simulate()
    doubling = "".join(f"+A{n} = A{n + 1} + A{n + 1}\n" for n in range(40))
    pool.submit(job(1000, f"hold = true\n{doubling}+A40 = random(2)", 11))
    pool.submit(job(1000, '+OtherJobRemoveRequirements = "A0 > 0"\nperiodic_remove = true'))
    pool.advance(100)
    assert statuses(pool) == ["held"] * 11 + ["removed"]


def test_a_removed_job_takes_its_dependants_and_theirs(simulate):
    pool = simulate()
    for number in range(3):
        takes = f'+OtherJobRemoveRequirements = "ClusterId == {number + 2}"'
        pool.submit(job(60, takes if number < 2 else ""))
    pool.submit(job(60))
    pool.advance(1)
    pool.remove("1.0")
    pool.advance(1)
    assert statuses(pool) == ["removed", "removed", "removed", "running"]
    assert "when job (2.0) was removed" in pool.job("3.0")["RemoveReason"]
