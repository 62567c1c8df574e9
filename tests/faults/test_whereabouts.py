"""A pool knows who and where it is, and its commands neither hang nor leave anything behind."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import alive, eventually, job, script

from minicondor.client import waiting
from minicondor.client.connection import BlockingConnection
from minicondor.protocol.master import Switch
from minicondor.protocol.message import Unreachable
from minicondor.protocol.queue import QueryQueue, Selection


def pids(rig):
    return [each["pid"] for each in json.loads(rig.sh("minicondor ps --json"))]


def start_job(rig):
    """Returns the id of its process."""
    script(
        rig.cwd / "job.sh",
        f"echo $$ >{rig.cwd}/new; mv {rig.cwd}/new {rig.cwd}/pid; exec sleep 600",
    )
    rig.submit("executable = job.sh\nqueue")
    eventually((rig.cwd / "pid").exists)
    return int((rig.cwd / "pid").read_text())


def start(rig, *command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=rig.cwd, env=rig.environ, **pipes, **options)


def relink(path, text):
    path.unlink()
    path.symlink_to(text)


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    "command", ["minicondor down", "minicondor up", "minicondor ps", "mc_q", "mc_reconfig"]
)
def test_on_another_host_a_command_says_where_the_pool_runs(rig, command):
    rig.sh("minicondor up --nodes 1")
    record = rig.path / "run/.host"
    ours = os.readlink(record)
    relink(record, "another-boot net:[1] pid:[1] login7")
    try:
        assert "runs on login7" in rig.refusal(command)
    finally:
        relink(record, ours)
    assert "0 jobs" in rig.sh("mc_q")


def test_stale_process_ids_are_not_signalled(rig, bystander):
    rig.sh("minicondor run --no-pool --dir pool true")
    for command in "minicondor down", "minicondor up --nodes 1":
        for daemon in "master", "schedd":
            (rig.path / "run" / daemon).symlink_to(f"{bystander.pid} 0 0")
        rig.sh(command)
    assert bystander.poll() is None


def test_a_process_is_the_master_only_if_it_has_the_lock_file_open(rig, bystander):
    rig.sh("minicondor up --nodes 1")
    master = rig.pid("master")
    assert rig.folder.master_pids() == [master]
    relink(rig.path / "run/master", f"{bystander.pid} 0 0")
    found = rig.folder.master_pids()
    relink(rig.path / "run/master", f"{master} 0 0")
    assert found == []


@pytest.mark.parametrize("lose", [shutil.rmtree, lambda path: path.rename(f"{path}.old")])
def test_a_pool_that_loses_its_folder_stops_and_spares_its_successor(rig, lose):
    rig.sh("minicondor up --nodes 1")
    old = [start_job(rig), *pids(rig)]
    master = rig.pid("master")
    os.kill(master, signal.SIGSTOP)  # So that the successor is up before the master notices.
    lose(rig.path)
    rig.sh("minicondor up --nodes 1")
    (rig.cwd / "pid").unlink()
    new = [start_job(rig), *pids(rig)]
    os.kill(master, signal.SIGCONT)
    eventually(lambda: not any(map(alive, old)))
    assert new[1:] == pids(rig)
    assert all(map(alive, new))
    assert rig.queue("JobStatus", "NumJobStarts") == [(2, 1)]
    assert list((rig.path / "execute").glob("*/dir_*"))


def test_a_moved_folder_keeps_its_queue(rig):
    rig.sh("minicondor up --nodes 1")
    rig.submit(job(extra="hold = true"))
    old = pids(rig)
    rig.use(rig.path.rename(rig.cwd / "moved"))
    eventually(lambda: not any(map(alive, old)))
    rig.sh("minicondor up --nodes 1")
    assert rig.queue("JobStatus") == [(5,)]


@pytest.mark.parametrize("command", ["minicondor down", "minicondor up --nodes 1"])
def test_a_stopped_daemon_that_outlives_its_master_is_ended(rig, command):
    rig.sh("minicondor up --nodes 1")
    old = [start_job(rig), *pids(rig)]
    os.kill(rig.pid("startd.node1"), signal.SIGSTOP)
    rig.kill("master")
    rig.sh(command)
    eventually(lambda: not any(map(alive, old)))


def test_ps_and_down_work_while_the_master_is_stopped(rig):
    rig.sh("minicondor up --nodes 1 --set node1.NETWORK_HOSTNAME=far.example.org")
    os.kill(rig.pid("master"), signal.SIGSTOP)
    assert "far.example.org" in rig.sh("minicondor ps")
    old = pids(rig)
    rig.sh("minicondor down")
    assert not any(map(alive, old))


def test_a_tool_says_what_it_waits_for_and_goes_on_when_it_comes(rig):
    rig.sh("minicondor up --nodes 1")
    os.kill(rig.pid("schedd"), signal.SIGSTOP)
    with start(rig, "mc_q") as tool:
        said = tool.stderr.readline()
        os.kill(rig.pid("schedd"), signal.SIGCONT)
        assert said == "Waiting for the schedd to answer...\n"
        assert "0 jobs" in tool.stdout.read()
    assert tool.returncode == 0


@pytest.mark.parametrize(
    "request_", [QueryQueue(Selection()), Switch(("schedd",), on=False)], ids=["schedd", "master"]
)
def test_a_call_to_a_stopped_daemon_gives_up_and_is_not_carried_out(rig, monkeypatch, request_):
    rig.sh("minicondor up --nodes 1")
    pid = rig.pid(request_.daemon)
    os.kill(pid, signal.SIGSTOP)
    with monkeypatch.context() as patch, pytest.raises(Unreachable) as raised:
        patch.setattr(waiting, "GIVE_UP_AFTER", 0)
        rig.session.call(request_)
    os.kill(pid, signal.SIGCONT)
    assert f"gave up waiting for the {request_.daemon}" in str(raised.value)
    assert "may or may not" not in str(raised.value)
    rig.sh("mc_reconfig && mc_q")


def test_a_submit_whose_pool_dies_before_the_answer_says_that_it_may_be_queued(rig, monkeypatch):
    rig.sh("minicondor up --nodes 1")
    request, call = rig.prepare(job(extra="hold = true")), BlockingConnection.call

    def lose_the_answer(connection, request):
        call(connection, request)
        rig.sh("minicondor down")
        raise ConnectionResetError

    monkeypatch.setattr(BlockingConnection, "call", lose_the_answer)
    with pytest.raises(Unreachable, match="may or may not have been queued"):
        rig.session.call(request)


def test_a_submit_that_is_interrupted_before_the_answer_says_so_too(rig):
    rig.sh("minicondor up --nodes 1")
    (rig.cwd / "job.sub").write_text(job())
    code = """if True:
        import signal, sys
        from minicondor.client.connection import BlockingConnection as Connection
        from minicondor.tools import launch
        def call(connection, request, call=Connection.call):
            answer = call(connection, request)
            if type(request).__name__ == "Submit":
                signal.raise_signal(signal.SIGINT)
            return answer
        Connection.call, sys.argv = call, ["mc_submit", "job.sub"]
        launch.main()
    """
    with start(rig, sys.executable, "-c", code) as tool:
        assert tool.stderr.read().startswith(
            "Interrupted. The jobs may or may not have been queued"
        )
    assert tool.returncode == -signal.SIGINT


def test_a_submit_that_cannot_print_says_that_it_is_queued(rig):
    rig.sh("minicondor up --nodes 1")
    (rig.cwd / "job.sub").write_text(job())
    assert "the jobs were queued, as cluster 1" in rig.refusal("mc_submit job.sub >/dev/full")


@pytest.mark.parametrize(
    "command",
    [
        "minicondor up -c fifo",
        "minicondor run -c fifo true",
        "minicondor sim fifo",
        "mc_submit fifo",
    ],
)
def test_ctrl_c_ends_a_command_without_a_word(rig, command):
    os.mkfifo(rig.cwd / "fifo")
    # The pipe opens once the command is reading it.
    with start(rig, *command.split()) as process, open(rig.cwd / "fifo", "w"):
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "")
    assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_killed_run_leaves_no_process_and_no_folder(rig, kill):
    command = "trap '' TERM; setsid sleep 600 & echo $MINICONDOR_DIR $$ $!; wait"
    with start(rig, "minicondor", "run", "sh", "-c", command, start_new_session=True) as run:
        folder, *own = run.stdout.readline().split()
        rig.use(rig.cwd / folder)
        old = [*map(int, own), start_job(rig), *pids(rig)]
        kill(run.pid, signal.SIGKILL)
    eventually(lambda: not any(map(alive, old)))
    eventually(lambda: not rig.path.exists())
