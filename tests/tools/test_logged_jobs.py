"""The tools that work from event logs, and the `htcondor` command."""

import json

import pytest
from helpers import job

from minicondor.tools.watch_q import COMMAND
from minicondor.tools.watch_q_jobs import Watched


@pytest.fixture
def pool(simulate):
    """A job that was evicted once and then failed, one that is held, and one that is idle."""
    pool = simulate()
    lines = "log = jobs.log\nbatch_name = trio\nrequirements = ProcId == 0\n+SimExitCode = 3"
    first, second, _ = pool.submit(job(100, lines, 3))
    pool.hold(second)
    pool.wait(first, "running")
    pool.advance(30)
    pool.evict(first)
    pool.wait(first)
    return pool


def test_a_log_gives_what_the_queue_and_the_history_have(pool):
    flags = ["-af:j", "JobStatus", "NumJobStarts", "ExitCode", "HoldReasonCode"]
    known = pool.run(["mc_history", *flags]).stdout + pool.run(["mc_q", *flags]).stdout
    assert known.count("\n") == 3
    for tool in "mc_q", "mc_history":
        assert pool.run([tool, "-userlog", "jobs.log", *flags]).stdout == known


def test_watch_q_draws_the_batch_and_exits_on_its_condition(pool, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    done = pool.run(["mc_watch_q", "-exit", "all,done", "-exit", "any,held,7"])
    lines = done.stdout.splitlines()
    assert lines[:6] == [
        "BATCH  HELD  IDLE  RUN  DONE  TOTAL  JOB_IDS",
        "trio     1     1    -     1      3   1.1, 1.2 [####----!!!!]",
        "",
        f"[{'#' * 19}{'-' * 19}{'!' * 20}]",
        "",
        "Total: 3 jobs; 1 completed, 1 idle, 1 held",
    ]
    assert lines[-1].startswith('Exiting with code 7 because of condition "any held"')
    assert done.status == 7


def test_watch_q_follows_each_log_of_a_cluster(simulate):
    pool = simulate(nodes=2)
    first, *_ = pool.submit(job(100, "log = job.$(Process).log", 3))
    pool.wait(first, "running")
    pool.advance(10)
    assert "Total: 3 jobs; 1 idle, 2 running" in pool.run("mc_watch_q").stdout


def test_watch_q_reads_a_log_once_however_it_is_named(pool):
    assert "Total: 3 jobs" in pool.run("mc_watch_q -files ./jobs.log jobs.log -clusters 1").stdout


def test_watch_q_does_not_wait_for_a_factory_that_it_was_told_to_leave_out(simulate, tmp_path):
    pool = simulate()
    pool.submit(job(10, "log = jobs.log\nmax_idle = 0", 3))
    pool.wait(*pool.submit(job(10, "log = jobs.log")))
    watch = "mc_watch_q -files jobs.log -exit all,done,7"
    assert [pool.run(f"{watch} -larger-than {least}").status for least in (1, 2)] == [0, 7]


def test_watch_q_says_when_there_is_nothing_to_follow(simulate):
    pool = simulate()
    pool.run("mc_submit executable=/bin/true /dev/null -queue 1")
    assert "Cluster 1 does not have a job event log" in pool.run(["mc_watch_q"]).stderr


def test_eventlog_read_counts_every_run(pool):
    first, *_ = json.loads(pool.run(["htcondor", "eventlog", "read", "-json", "jobs.log"]).stdout)
    wanted = {"Job ID": "1.0", "Evictions": 1, "Wall Time": 130, "Good Time": 100}
    assert wanted.items() <= first.items()
    table = pool.run(["htcondor", "eventlog", "read", "jobs.log"]).stdout.splitlines()
    assert table[1].split()[-4:] == ["1", "0+00:02:10", "0+00:01:40", "0+00:00:00"]


def test_job_status_of_each_state(pool):
    said = [pool.run(["htcondor", "job", "status", each]).stderr for each in ("1", "1.1", "1.2")]
    assert said[0].startswith("Job 1 has completed.")
    assert 'It was held because "' in said[1]
    assert said[2].startswith("Job 1.2 is currently idle.")


def test_job_submit_passes_on_the_schedds_warning(simulate, tmp_path):
    rule = "SUBMIT_REQUIREMENT_Small"
    pool = simulate(f"SUBMIT_REQUIREMENT_NAMES = Small\n{rule} = false\n{rule}_IS_WARNING = true")
    (tmp_path / "one.sub").write_text(job())
    said = pool.run("htcondor job submit one.sub").stderr.splitlines()
    assert (said[0].startswith("WARNING"), said[1:]) == (True, ["Job 1 was submitted."])


def test_job_submit_takes_one_job_only(simulate, tmp_path):
    pool = simulate()
    (tmp_path / "two.sub").write_text(job(count=2))
    (tmp_path / "one.sub").write_text(job())
    assert "one job" in pool.run(["htcondor", "job", "submit", "two.sub"]).stderr
    assert "was submitted." in pool.run(["htcondor", "job", "submit", "one.sub"]).stderr
    assert [each["JobSubmitMethod"] for each in pool.jobs()] == [3]


def test_a_dag_is_one_batch_with_all_its_nodes(simulate, tmp_path):
    pool = simulate()
    (tmp_path / "a.sub").write_text(job(100))
    (tmp_path / "x.dag").write_text("JOB A a.sub\nJOB B a.sub\nPARENT A CHILD B\n")
    assert pool.run("htcondor dag submit x.dag").stderr == "DAG 1 was submitted.\n"
    pool.advance(50)
    said = pool.run("htcondor dag status 1").stderr
    assert "[=]   1 running.\n\t[-]   1 waiting on other nodes" in said
    row = pool.run("mc_watch_q").stdout.splitlines()[1]
    assert row.split()[:6] == ["x.dag+1", "-", "1", "-", "2", "2.0"]
    pool.wait("1.0")
    assert "DAG is 100.00% complete." in pool.run("htcondor dag status 1").stderr


def test_a_dag_has_its_name_before_dagman_has_started(simulate, tmp_path):
    pool = simulate(profile="htcondor-23")
    (tmp_path / "x.dag").write_text("JOB A a.sub\n")
    (tmp_path / "a.sub").write_text(job(100))
    pool.run("mc_submit_dag -append hold=true x.dag")
    watched = Watched(COMMAND.parse([]), pool._backend.session)
    pool.release("1.0")
    pool.wait("1.0")
    assert {each.row for each in watched.jobs()} == {"", "x.dag+1"}
