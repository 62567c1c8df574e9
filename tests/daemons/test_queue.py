"""A job's life in the queue: holds, releases, removals, its own policy, limits and history."""

import pytest
from helpers import codes, gang, job, phases, starts, statuses

from minicondor import UserError


def test_a_held_job_stops_and_runs_again_from_the_start_when_released(simulate):
    pool = simulate()
    pool.submit(job(60))
    pool.advance(10)
    pool.hold("1.0")
    pool.advance(100)
    held = pool.job("1.0")
    assert (held["HoldReasonCode"], held["HoldReason"]) == (1, "via condor_hold (by user user)")
    assert "Claimed/Busy" not in phases(pool)
    pool.release("1.0")
    done = pool.wait("1.0")
    assert codes(pool, "1.0") == [0, 1, 4, 12, 13, 1, 5]
    assert (done["RemoteWallClockTime"], done["CommittedTime"]) == (70, 60)
    assert ("HoldReason" in done, done["LastHoldReasonCode"]) == (False, 1)


def test_one_proc_of_a_cluster_submitted_on_hold_is_released_alone(simulate):
    pool = simulate()
    pool.submit(job(extra="hold = true", count=2))
    pool.release("1.1")
    pool.advance(1)
    assert [(each.status, each.get("HoldReasonCode")) for each in pool.jobs()] == [
        ("held", 15),
        ("running", None),
    ]


@pytest.mark.parametrize(("delay", "events"), [(None, [0, 9]), (5, [0, 1, 4, 9])])
def test_a_removed_job_goes_to_the_history(simulate, delay, events):
    pool = simulate(profile="fast" if delay else "htcondor-23")
    pool.submit(job())
    pool.advance(delay or 0)
    pool.remove("1")
    pool.advance(100)
    assert codes(pool, "1.0") == events
    assert pool.run("mc_q -af ProcId").stdout == ""
    assert pool.run("mc_history -af JobStatus").stdout == "3\n"


def test_a_reason_cannot_forge_an_event(simulate):
    pool = simulate()
    pool.submit(job(extra="requirements = false"))
    forged = "x\n...\n005 (001.000.000) 2026-01-05 00:00:00 Job terminated.\n..."
    assert pool.run(["mc_hold", "-reason", forged, "1.0"]).status == 0
    assert codes(pool, "1.0") == [0, 12]


def test_retries_stop_at_success_or_at_their_limit(simulate):
    pool = simulate()
    pool.submit(job(10, "max_retries = 5\n+SimExitCode = JobRunCount < 2"))
    pool.submit(job(10, "max_retries = 1\n+SimExitCode = 7"))
    assert pool.wait("2.0")["ExitCode"] == 7
    assert pool.wait("1.0")["ExitCode"] == 0
    assert codes(pool, "2.0") == [0, 1, 4, 1, 5]


def test_on_exit_hold_gives_the_users_reason(simulate):
    pool = simulate()
    policy = 'on_exit_hold = ExitCode != 0\non_exit_hold_reason = strcat("left with ", ExitCode)'
    pool.submit(job(extra=f"{policy}\non_exit_hold_subcode = 77\n+SimExitCode = 5"))
    held = pool.wait("1.0", "held")
    names = "HoldReasonCode", "HoldReasonSubCode", "HoldReason"
    assert [held[name] for name in names] == [3, 77, "left with 5"]


def test_periodic_policy_holds_releases_and_removes(simulate):
    pool = simulate()
    policy = """
        periodic_hold = JobStatus == 2 && NumJobStarts == 1
        periodic_release = time() - EnteredCurrentStatus > 100
        periodic_remove = NumJobStarts == 2
    """
    pool.submit(job("1h", policy))
    removed = pool.wait("1.0", "removed")
    assert starts(pool, "1.0") == [0, 180]
    assert "PeriodicRemove expression 'NumJobStarts == 2'" in removed["RemoveReason"]


def test_leave_in_queue_keeps_a_job_until_it_is_false(simulate):
    pool = simulate()
    pool.submit(job(10, "leave_in_queue = time() - CompletionDate < 100"))
    pool.advance(100)
    assert pool.run("mc_q -af JobStatus").stdout == "4\n"
    pool.advance(30)
    assert pool.run("mc_history -af JobStatus").stdout == "4\n"


def test_a_job_that_was_left_in_the_queue_goes_once_an_edit_lets_it(simulate):
    pool = simulate()
    pool.submit(job(10, "leave_in_queue = true"))
    pool.advance(100)
    pool.run("mc_qedit 1 LeaveJobInQueue false")
    pool.advance(60)
    assert pool.run("mc_history -af JobStatus").stdout == "4\n"


@pytest.mark.parametrize(
    ("text", "edit", "complaint"),
    [
        (gang(2), ["MaxHosts", "0"], "at least 1"),
        (job(), ["AccountingGroup", '"DedicatedScheduler"'], "the schedd's own name"),
    ],
)
def test_an_edit_cannot_make_a_job_that_submit_would_refuse(simulate, text, edit, complaint):
    pool = simulate()
    pool.submit(text)
    assert complaint in pool.run(["mc_qedit", "1", *edit]).stderr


def test_removing_a_job_that_was_left_in_the_queue_logs_a_second_ending(simulate):
    pool = simulate()
    pool.submit(job(10, "leave_in_queue = JobStatus == 4"))
    pool.advance(100)
    pool.remove("1")
    assert codes(pool, "1.0") == [0, 1, 5, 9]
    assert pool.run("mc_history -af JobStatus").stdout == "3\n"


@pytest.mark.filterwarnings("ignore:.*does not limit")
@pytest.mark.parametrize("kind", ["job", "execute"])
@pytest.mark.parametrize(("universe", "status"), [("parallel", "completed"), ("mpi", "held")])
def test_allowed_durations_do_not_limit_a_parallel_job(simulate, kind, universe, status):
    pool = simulate()
    pool.submit(gang(2, 500, f"allowed_{kind}_duration = 100", universe=universe))
    pool.advance(1000)
    assert pool.job("1.0").status == status


def test_a_match_macro_that_the_slot_cannot_fill_holds_the_job(simulate):
    pool = simulate()
    pool.submit(job("$$([Cpus * 7])"))
    pool.submit(job("$$(Nope)"))
    assert pool.wait("1.0")["RemoteWallClockTime"] == 7
    assert pool.job("2.0")["HoldReason"] == "Cannot expand $$ expression (Nope)."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (job(count=3), "MAX_JOBS_PER_OWNER"),
        (job(extra="+JobStatus = 2"), "idle or held"),
    ],
)
def test_a_refused_submit_leaves_nothing(simulate, text, message):
    pool = simulate(config="MAX_JOBS_PER_OWNER = 4")
    pool.submit(job(extra="hold = true", count=2))
    with pytest.raises(UserError, match=message):
        pool.submit(text)
    assert statuses(pool) == ["held", "held"]


def test_the_pools_periodic_policy_applies_to_every_job(simulate):
    pool = simulate(
        config="""
        SYSTEM_PERIODIC_HOLD = JobStatus == 2 && time() - JobCurrentStartDate > 100
        SYSTEM_PERIODIC_HOLD_REASON = strcat("over the limit on ", RemoteHost)
        SYSTEM_PERIODIC_REMOVE = JobStatus == 5 && time() - EnteredCurrentStatus > 100
        """
    )
    pool.submit(job("1h"))
    held = pool.wait("1.0", "held")
    assert (held["HoldReasonCode"], held["HoldReason"]) == (26, "over the limit on slot1@node1")
    assert "SYSTEM_PERIODIC_REMOVE" in pool.wait("1.0", "removed")["RemoveReason"]


def test_an_edit_is_seen_by_matching_and_by_a_running_jobs_policy(simulate):
    pool = simulate()
    pool.submit(job("1h", "+Open = false\nrequirements = MY.Open\nperiodic_hold = Stop =?= true"))
    pool.advance(10)
    pool.run("mc_qedit 1.0 Open true")
    pool.advance(10)
    pool.run("mc_qedit 1.0 Stop true")
    pool.wait("1.0", "held")
    assert starts(pool, "1.0") == [10]


def test_a_vacated_job_runs_again(simulate):
    pool = simulate()
    pool.submit(job())
    pool.advance(10)
    assert pool.run("mc_vacate_job 1.0").status == 0
    pool.wait("1.0")
    assert codes(pool, "1.0") == [0, 1, 4, 1, 5]


def test_the_pools_policy_acts_though_its_reason_is_no_expression(simulate):
    pool = simulate(config="SYSTEM_PERIODIC_HOLD = true\nSYSTEM_PERIODIC_HOLD_REASON = too long")
    pool.submit(job(500))
    pool.advance(100)
    assert pool.job("1.0")["HoldReason"].startswith("The system macro SYSTEM_PERIODIC_HOLD")
