"""mc_tail, mc_ssh_to_job, mc_submit -i, mc_run and mc_watch_q, which need real processes."""

import os
import subprocess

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
    assert sh("mc_ssh_to_job 1 'echo $COLOUR; cat - notes; exit 4'", "given\n") == (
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
