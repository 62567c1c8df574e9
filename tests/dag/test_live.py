"""A real DAGMan: killed in mid-run, and submitted through the bindings."""

import os
import signal
import subprocess
import sys

import pytest
from helpers import alive, eventually, script

DAG = """
JOB First step.sub
JOB Runs step.sub
JOB Prepares step.sub
JOB Last step.sub
PARENT First CHILD Runs Prepares
PARENT Runs Prepares CHILD Last
SCRIPT PRE First note.sh pre
SCRIPT POST First note.sh post
SCRIPT PRE Prepares slow.sh
"""
STEP = "executable = step.sh\narguments = $(JOB)\nshould_transfer_files = NO\nqueue"
AWAIT_GO = "until [ -e go ]; do sleep 0.05; done"


def parent_of(pid):
    with open(f"/proc/{pid}/stat") as file:
        return int(file.read().rpartition(")")[2].split()[1])


@pytest.mark.parametrize("victim", ["dagman", "schedd"])
def test_a_kill_repeats_only_the_script_that_was_running(start_live, tmp_path, victim):
    notes, pids = tmp_path / "notes", tmp_path / "pids"
    (tmp_path / "x.dag").write_text(DAG)
    (tmp_path / "step.sub").write_text(STEP)
    script(tmp_path / "note.sh", "echo $1 >>notes")
    script(tmp_path / "step.sh", f"echo $1 >>notes; [ $1 = First ] || {AWAIT_GO}")
    script(tmp_path / "slow.sh", f"echo $$ >>pids; {AWAIT_GO}")
    pool = start_live()
    dag = pool.submit_dag(tmp_path / "x.dag")
    slow = int(eventually(lambda: pids.exists() and pids.read_text()))
    eventually(lambda: "Runs" in notes.read_text())

    dagman = parent_of(slow)
    os.kill(dagman if victim == "dagman" else parent_of(dagman), signal.SIGKILL)
    eventually(lambda: len(pids.read_text().split()) == 2)
    eventually(lambda: not alive(slow) and not alive(dagman))
    (tmp_path / "go").touch()

    ended = pool.wait(dag)
    assert (ended["ExitCode"], ended["NumJobStarts"]) == (0, 2)
    assert notes.read_text().split() == ["pre", "First", "post", "Runs", "Prepares", "Last"]


def test_the_bindings_submit_a_dag_with_its_options(tmp_path):
    (tmp_path / "x.dag").write_text("JOB A none NOOP")
    code = """
import htcondor2 as h
h.Schedd().submit(h.Submit.from_dag("x.dag", {"MaxJobs": 3, "batch-name": "mine"}))
next(event for event in h.JobEventLog("x.dag.dagman.log").events(None) if event.type == 5)
[job] = h.Schedd().history("true", [], 1)
print(job["ExitCode"], job["DAG_NodesDone"], job["DAGMan_MaxJobs"], job["JobBatchName"])
"""
    command = ["minicondor", "run", "--", sys.executable, "-c", code]
    assert subprocess.check_output(command, cwd=tmp_path, timeout=120) == b"0 1 3 mine\n"


def test_a_post_script_is_told_what_htcondor_tells_it(start_live, tmp_path):
    (tmp_path / "x.dag").write_text(
        "JOB Plain true.sub\nJOB Prepared true.sub\nJOB Idle true.sub NOOP\n"
        "SCRIPT PRE Prepared /bin/true\nPARENT Plain CHILD Prepared\nPARENT Prepared CHILD Idle\n"
        "SCRIPT POST ALL_NODES note.sh $NODE $PRE_SCRIPT_RETURN $RETURN $SUCCESS $JOBID $JOB_COUNT"
    )
    (tmp_path / "true.sub").write_text("executable = /bin/true\nqueue")
    script(tmp_path / "note.sh", 'echo "$@" >>notes')
    pool = start_live()
    pool.wait(pool.submit_dag(tmp_path / "x.dag"))
    assert (tmp_path / "notes").read_text().splitlines() == [
        "Plain -1 0 True 2.0 1",
        "Prepared 0 0 True 3.0 1",
        "Idle -1 0 True 0.2147483647 0",
    ]
