"""A vanilla job's life: its ending, its own policy, and what its owner does to it."""

import pytest
from behaviour.stage import TRANSFER, machine

pytestmark = machine(2)

HOLD = "HoldReasonCode", "HoldReasonSubCode", "HoldReason"
COUNT_RUNS = 'echo run >>"$HERE/runs"; runs=$(wc -l <"$HERE/runs")'


def test_an_exit_code_and_a_signal_both_complete_a_job(stage, pool):
    body = 'await go; [ "$1" = 0 ] && exit 42; kill -9 $$'
    jobs = stage.submit(body, "arguments = $(Process)", "log = j.log", count=2)
    stage.write("go")
    assert stage.ends(f"{jobs}.0", "ExitBySignal", "ExitCode") == (False, 42)
    assert stage.ends(f"{jobs}.1", "ExitBySignal", "ExitSignal") == (True, 9)
    assert "(1) Normal termination (return value 42)" in stage.text(f"{jobs}.0", 5)
    assert "(0) Abnormal termination (signal 9)" in stage.text(f"{jobs}.1", 5)
    assert stage.codes(f"{jobs}.0") == [0, 1, 5]


def test_condor_wait_follows_the_log(stage, pool):
    jobs = stage.gate("p$(Process)", "log = j.log", count=2)
    stage.finish("p1")
    assert stage.tool(f"condor_wait j.log {jobs}.1") == "All jobs done.\n"
    stage.tool("condor_wait -num 1 j.log")
    assert pool.run("condor_wait -wait 1 j.log").status == 1
    stage.finish("p0")
    assert stage.tool("condor_wait j.log") == "All jobs done.\n"


def test_on_exit_hold_gives_the_users_reason(stage):
    job = stage.submit(
        "exit 5",
        "on_exit_hold = ExitCode != 0",
        'on_exit_hold_reason = strcat("left with ", ExitCode)',
        "on_exit_hold_subcode = 77",
    )
    assert stage.ends(job, *HOLD, status="held") == (3, 77, "left with 5")


def test_a_users_hold_replaces_another_hold(stage):
    job = stage.submit("exit 5", "on_exit_hold = true")
    stage.until(lambda: stage.codes(job)[-1:], [12])
    stage.tool(f"condor_hold -subcode 4 {job}.0")
    assert stage.ends(job, *HOLD[:2], "NumHolds", status="held") == (1, 4, 2)
    stage.until(lambda: stage.codes(job)[-2:], [12, 12])


def test_a_hold_at_submit_is_counted_and_ends_with_the_job(stage):
    job = stage.submit("true", "hold = true")
    stage.tool(f"condor_rm {job}")
    stage.until(lambda: stage.tool(f"condor_history {job} -af NumHolds").split(), ["1"])
    told = stage.tool(f"condor_history {job} -af HoldReasonCode LastHoldReasonCode")
    assert told.split() == ["undefined", "15"]


def test_a_false_on_exit_remove_runs_the_job_again(stage):
    job = stage.submit(f"{COUNT_RUNS}; [ $runs -ge 3 ]", "on_exit_remove = ExitCode == 0")
    assert stage.ends(job, "ExitCode", "NumJobStarts") == (0, 3)
    stage.until(lambda: stage.codes(job), [0, 1, 4, 1, 4, 1, 5])


@pytest.mark.parametrize(
    ("line", "runs"), [("", 3), ("success_exit_code = 2", 2), ("retry_until = 1", 1)]
)
def test_retries_end_at_their_limit_or_sooner(stage, line, runs):
    job = stage.submit(f"{COUNT_RUNS}; exit $runs", "max_retries = 2", line)
    assert stage.ends(job, "ExitCode", "NumJobStarts") == (runs, runs)


@machine(1, "SUBMIT_ATTRS = Patience\nPatience = 1", htcondor="Patience = 3")
def test_periodic_policy_holds_releases_and_removes(stage):
    overdue = "JobStatus == 2 && time() - EnteredCurrentStatus > Patience"
    job = stage.gate(
        "j",
        "+Attempt = 1",
        f"periodic_hold = Attempt == 1 && {overdue}",
        'periodic_hold_reason = "too slow"',
        "periodic_release = Attempt == 2",
        f"periodic_remove = Attempt == 2 && {overdue}",
    )
    assert stage.ends(job, *HOLD, status="held") == (3, 0, "too slow")
    stage.until(lambda: (stage.starts("j"), stage.alive("j"), 12 in stage.codes(job)), ([1], 0, 1))
    stage.tool(f"condor_qedit {job} Attempt 2")
    assert "PeriodicRemove" in stage.text(job, 9)
    stage.until(lambda: (stage.starts("j"), stage.alive("j")), ([2], 0))
    assert stage.codes(job) == [0, 1, 12, 13, 1, 9]


@machine(1, "SYSTEM_PERIODIC_RELEASE = Free =?= true")
def test_policy_does_not_release_what_a_user_has_held(stage):
    lines = "requirements = false", "periodic_release = Free =?= true"
    by_user, at_submit = stage.submit("true", *lines), stage.submit("true", *lines, "hold = true")
    stage.tool(f"condor_hold {by_user}")
    stage.tool(f"condor_qedit {by_user} {at_submit} Free true")
    stage.ends(at_submit, status="idle")
    stage.stays(lambda: stage.codes(by_user), [0, 12])


def test_policy_sees_the_wall_clock_time_of_the_present_run(stage):
    job = stage.gate("j", "periodic_remove = RemoteWallClockTime - CumulativeSuspensionTime > 1")
    assert "PeriodicRemove" in stage.ends(job, "RemoveReason", status="removed")


@pytest.mark.parametrize(("kind", "code"), [("job", 46), ("execute", 47)])
def test_a_job_that_overruns_its_allowed_duration_is_held(stage, kind, code):
    job = stage.gate("j", TRANSFER, f"allowed_{kind}_duration = 2")
    reason = f"The job exceeded allowed {kind} duration of 00:02"
    assert stage.ends(job, *HOLD, status="held") == (code, 0, reason)


def test_periodic_vacate_sends_a_job_back_to_the_queue(stage):
    job = stage.gate("j", "periodic_vacate = time() - JobCurrentStartDate > 2")
    stage.until(lambda: stage.codes(job)[:4], [0, 1, 4, 1])


def test_a_user_suspends_a_job_and_lets_it_continue(stage, pool):
    job = stage.started("j")
    assert pool.run(f"condor_continue {job}.0").status == 1
    assert stage.tool(f"condor_suspend {job}.0") == f"Job {job}.0 suspended\n"
    stage.until(lambda: (stage.codes(job), stage.procs(job, "JobStatus")), ([0, 1, 10], [7]))
    assert pool.run(f"condor_suspend {job}.0").status == 1
    stage.finish("j")
    stage.stays(lambda: stage.procs(job, "JobStatus"), [7])
    stage.tool(f"condor_continue {job}.0")
    assert stage.ends(job, "ExitCode", "TotalSuspensions") == (0, 1)
    stage.until(lambda: stage.codes(job), [0, 1, 10, 11, 5])


def test_leave_in_queue_keeps_a_job_until_it_turns_false(stage):
    job = stage.submit("", "+Keep = true", "leave_in_queue = Keep")
    stage.until(lambda: stage.tool("condor_q -af JobStatus"), "4\n")
    assert stage.tool("condor_history -af JobStatus") == ""
    stage.tool(f"condor_qedit {job} Keep false")
    stage.until(lambda: stage.tool("condor_history -af JobStatus"), "4\n")


@machine(3, "MAX_JOBS_RUNNING = 2")
def test_max_jobs_running_caps_the_schedd(stage):
    jobs = stage.gate("p$(Process)", count=3)
    stage.until(lambda: stage.procs(jobs, "JobStatus"), [2, 2, 1])
    stage.stays(lambda: stage.starts("p2"), [])
    stage.finish("p0")
    stage.until(lambda: stage.starts("p2"), [1])


def test_removing_several_clusters_succeeds_if_any_is_there(stage, pool):
    assert pool.run("condor_rm 7").status == 0
    job = stage.gate("j", "hold = true")
    # HTCondor takes its queue for empty until it next counts.
    stage.until(lambda: pool.run("condor_rm 7").status, 1)
    assert f"(ClusterId == {job} || ClusterId == 7)" in stage.tool(f"condor_rm {job} 7")


@machine(
    1,
    """
    SYSTEM_PERIODIC_HOLD = RequestMemory > 2000
    SYSTEM_PERIODIC_HOLD_REASON = strcat("asks for ", RequestMemory)
    SYSTEM_PERIODIC_HOLD_SUBCODE = 9
    """,
)
def test_the_pools_periodic_hold_applies_to_every_job(stage):
    job = stage.gate("j", "request_memory = 4000")
    assert stage.ends(job, *HOLD, status="held") == (26, 9, "asks for 4000")


@machine(1)
def test_jobs_start_by_priority_and_then_in_order(stage):
    stage.started("first")
    priorities = {"low": -1, "early": 0, "late": 0, "high": 5, "raised": 0}
    jobs = {
        name: stage.submit(f'echo {name} >>"$HERE/order"', f"priority = {priority}")
        for name, priority in priorities.items()
    }
    stage.tool(f"condor_prio -p 9 {jobs['raised']}.0")
    stage.finish("first")
    stage.ends(jobs["low"])
    assert stage.read("order").split() == ["raised", "high", "early", "late", "low"]


def test_a_vacated_job_resumes_from_the_files_that_it_saved(stage):
    job = stage.submit(
        """
        [ -e state ] && { echo "resumed from $(cat state)"; exit 0; }
        trap 'echo sigterm >state; exit 1' TERM
        touch "$HERE/up"
        await never
        """,
        *(TRANSFER, "when_to_transfer_output = on_exit_or_evict", "output = out"),
    )
    stage.until(lambda: (stage.read("up"), stage.codes(job)), ("", [0, 1]))
    stage.tool(f"condor_vacate_job {job}.0")
    assert stage.ends(job, "ExitCode", "NumJobStarts") == (0, 2)
    assert "resumed from sigterm" in stage.read("out")
    stage.until(lambda: stage.codes(job), [0, 1, 4, 1, 5])


def test_qedit_refuses_the_cluster_id(stage, pool):
    job = stage.gate("j", "hold = true")
    assert pool.run(f"condor_qedit {job} ClusterId 99").status == 1
    assert [each.id for each in pool.jobs()] == [f"{job}.0"]


@machine(1, 'STARTD_ATTRS = $(STARTD_ATTRS) Colour\nColour = "red"')
def test_match_macros_are_filled_from_the_slot(stage):
    macros = "$$(Colour) $$(Shape:round) $$([Memory*2])"
    stage.ends(stage.submit('echo "$@"', f"arguments = {macros}", "output = out"))
    assert stage.read("out") == "red round 2048"
    unknown = stage.submit("", "arguments = $$(Shape)")
    assert "Cannot expand $$ expression (Shape)" in stage.ends(unknown, "HoldReason", status="held")
