"""The tools that follow a job or look into it, which need real processes."""

import os
import subprocess
import sys

import pytest
from helpers import eventually, script


@pytest.fixture
def pool(condor_pool, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    return condor_pool


@pytest.fixture
def sh(tmp_path):
    def run(command, given=""):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, input=given, capture_output=True, text=True
        )
        return done.returncode, done.stdout, done.stderr

    return run


def test_looking_into_a_running_job(pool, sh, tmp_path):
    script(tmp_path / "job.sh", "echo one; mkfifo go; echo noted >notes; cat go")
    pool.submit("""
        executable = job.sh
        should_transfer_files = yes
        transfer_output_files = notes
        environment = COLOUR=red
        output = out
        log = log
        queue
    """)
    eventually(lambda: sh("mc_tail -auto-retry 1.0 notes")[1] == "one\nnoted\n")
    assert sh("mc_tail -maxbytes 2 1.0")[1] == "e\n"
    assert "not in the job's transfer_output_files" in sh("mc_tail 1.0 go")[2]
    assert sh("mc_ssh_to_job -pool 127.0.0.1 1 'echo $COLOUR; cat - notes; exit 4'", "given\n") == (
        (4, "red\ngiven\nnoted\n", "")
    )
    with (
        subprocess.Popen(["mc_tail", "-f", "1.0"], stdout=subprocess.PIPE) as tail,
        subprocess.Popen(["mc_watch_q", "-exit", "all,done,9"], stdout=subprocess.PIPE) as watch,
    ):
        assert tail.stdout.readline() == b"one\n"
        assert watch.stdout.readline().startswith(b"BATCH")
        sh("mc_ssh_to_job 1 'echo two >go'")
        assert tail.stdout.read() == b"two\n"
        assert b"1 completed" in watch.stdout.read()
    assert (tail.returncode, watch.returncode) == (0, 9)
    assert "not in the queue" in sh("mc_tail 1.0")[2]


def test_an_interactive_job_has_a_terminal_and_sends_its_files_back(pool, tmp_path):
    script(tmp_path / "job.sh", "echo built")
    (tmp_path / "i.sub").write_text("executable = job.sh\nshould_transfer_files = yes\nqueue")
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(["mc_submit", "-i", "i.sub"], cwd=tmp_path, **streams) as tool:
        os.write(keyboard, b"./job.sh >result </dev/tty; exit 5\n")
    os.close(keyboard), os.close(terminal)
    assert tool.returncode == 5
    assert pool.wait("1.0")["ExitCode"] == 0
    assert (tmp_path / "result").read_text() == "built\n"


def test_run_passes_everything_on_and_leaves_nothing(pool, sh, tmp_path):
    before = set(tmp_path.iterdir())
    assert sh("A=b mc_run 'echo $(echo $A); echo c >&2; exit 3'") == (3, "b\n", "c\n")
    assert sh("mc_run 'kill -9 $$'")[0] == 137
    assert "was held, so it is removed" in sh("mc_run -a hold=true true")[2]
    with subprocess.Popen(["mc_run", "sleep", "1000"], cwd=tmp_path) as tool:
        eventually(lambda: pool.jobs("JobStatus == 2"))
        tool.terminate()
    pool.wait("4.0", "removed")
    assert set(tmp_path.iterdir()) == before


def test_the_htcondor_command_follows_a_job(pool, sh, tmp_path):
    script(tmp_path / "job.sh", "echo said; echo noted >&2; cat go")
    os.mkfifo(tmp_path / "go")
    (tmp_path / "job.sub").write_text("executable = job.sh\noutput = o\nerror = e\nlog = l\nqueue")
    assert sh("htcondor job submit job.sub") == (0, "", "Job 1 was submitted.\n")
    pool.wait("1.0", "running")
    assert "Job is using resource slot1@node" in sh("htcondor job resources 1")[2]
    command = ["htcondor", "eventlog", "follow", "-csv", "l"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as follow:
        assert follow.stdout.readline().startswith(b"Job ID,Host")
        assert follow.stdout.readline().startswith(b"1.0,")
        (tmp_path / "go").write_text("")
        assert follow.stdout.readline().startswith(b"Job ID,Host")
        follow.terminate()
    pool.wait("1.0")
    assert [sh(f"htcondor job {verb} 1")[1] for verb in ("out", "err")] == ["said\n\n", "noted\n\n"]
    assert "Job terminated." in sh("htcondor job log 1")[1]


def test_a_checkpoint_can_be_fetched_while_the_job_is_held(pool, sh, tmp_path):
    script(tmp_path / "job.sh", "[ -e state ] && exec sleep 1000; echo saved >state; exit 85")
    pool.submit(
        "executable = job.sh\nshould_transfer_files = yes\ncheckpoint_exit_code = 85\nqueue"
    )
    eventually(lambda: pool.jobs("CheckpointNumber == 0"))
    pool.hold("1.0")
    assert "state" in sh("mc_evicted_files list 1.0")[1].split()
    assert sh("mc_evicted_files get 1.0")[:2] == (0, "Copied to '1.0'.\n")
    assert (tmp_path / "1.0/state").read_text() == "saved\n"
    assert "no files are kept for job 2.0" in sh("mc_evicted_files 2.0")[2]


def test_a_jobs_processor_time_is_counted(pool, tmp_path):
    burn = "import os\nwhile os.times().user < 1.1: sum(range(10**6))"
    script(tmp_path / "job.sh", f"{sys.executable} -c '{burn}'")
    done = pool.wait(pool.submit("executable = job.sh\nqueue")[0])
    assert (done["RemoteUserCpu"], done["CumulativeRemoteUserCpu"]) == (1, 1)
    assert done["CpusUsage"] > 0
