"""The minicondor command and the tools as a user runs them, and the examples."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from helpers import alive, eventually, job, script

from minicondor.client.connection import BlockingConnection
from minicondor.folder import PoolFolder
from minicondor.protocol.message import Malformed
from minicondor.tools.launch import TOOLS

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "a pool's $(folder)"
    monkeypatch.setenv("MINICONDOR_DIR", str(folder))
    monkeypatch.chdir(tmp_path)
    yield folder
    sh("minicondor down")


def attempt(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done


def sh(command):
    done = attempt(command)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def refusal(command):
    done = attempt(command)
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (1, 1)
    return done.stderr


def daemons():
    return json.loads(sh("minicondor ps --json"))


def submit_stubborn_job(tmp_path):
    """A job that ignores SIGTERM and has a child in a session of its own; return both ids."""
    body = "trap '' TERM; setsid sleep 1000 & echo $$ $! >pids.tmp; mv pids.tmp pids; wait"
    script(tmp_path / "job.sh", body)
    (tmp_path / "job.sub").write_text("executable = job.sh\nqueue")
    sh("mc_submit job.sub")
    eventually((tmp_path / "pids").exists)
    return [int(word) for word in (tmp_path / "pids").read_text().split()]


@pytest.mark.parametrize("name", ["pi", "pi-python"])
def test_the_mpi_examples_run_twice_on_four_ranks(tmp_path, request, name):
    shutil.copytree(EXAMPLES / "mpi", tmp_path, dirs_exist_ok=True)
    if name == "pi":
        sh(f"{request.getfixturevalue('compiler')} pi.c -o pi")
    sh("minicondor up")
    assert "2 job(s) submitted to cluster 1." in sh(f"mc_submit {name}.sub")
    assert sh("mc_wait pi.log") == "All jobs done.\n"
    for proc in range(2):
        for rank in range(4):
            said = (tmp_path / f"pi.1.{proc}.{rank}.out").read_text()
            assert said == f"rank {rank} of 4: pi is 3.1415926536\n"


def test_the_dag_example_pairs_the_numbers(tmp_path):
    shutil.copytree(EXAMPLES / "dag", tmp_path, dirs_exist_ok=True)
    sh("minicondor run sh -c 'mc_submit_dag -force pairs.dag && mc_wait pairs.dag.dagman.log'")
    assert (tmp_path / "Merge.out").read_text() == "1\t2\n3\t4\n5\t6\n7\t8\n9\t10\n"


@pytest.mark.parametrize("policy", ["WAIT_FOR_ALL", "WAIT_FOR_NODE0"])
def test_the_cat_example_copies_each_nodes_input(tmp_path, policy):
    shutil.copytree(EXAMPLES / "parallel", tmp_path, dirs_exist_ok=True)
    submit = f"condor_submit cat.sub -a '+ParallelShutdownPolicy = \\\"{policy}\\\"'"
    sh(f'minicondor run --set PARALLEL_SHUTDOWN_DELAY=60 sh -c "{submit} && condor_wait cat.log"')
    for node in range(4):
        assert (tmp_path / f"outfile.{node}.out").read_text() == f"This is node {node}'s input.\n"


def test_the_vanilla_example(tmp_path):
    shutil.copytree(EXAMPLES / "vanilla", tmp_path, dirs_exist_ok=True)
    sh("minicondor run -- sh -c 'mc_submit greet.sub && mc_wait greet.log'")
    assert (tmp_path / "greet.Grace.out").read_text() == "Hello, Grace, from job 1.1\n"


def test_up_makes_a_private_pool_of_separate_processes(folder):
    sh("minicondor up --nodes 2")
    listed = daemons()
    kinds = ["master", "collector", "negotiator", "schedd", "startd", "startd"]
    assert [each["daemon"] for each in listed] == kinds
    assert len({each["pid"] for each in listed}) == 6
    assert sh("mc_status -af Name") == "slot1@node1\nslot1@node2\n"
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / "pool.key")] == [0o700, 0o600]
    assert sh('eval "$(minicondor env)"; condor_config_val MINICONDOR_NODES') == "2\n"
    assert "already up" in sh("minicondor up --nodes 2")
    assert "another config" in refusal("minicondor up --nodes 3")
    assert daemons() == listed


def test_two_ups_at_once_make_one_pool():
    said = sh("minicondor up & minicondor up; wait")
    assert said.count("already up") == 1
    assert len(daemons()) == 8


def test_down_leaves_no_process_and_up_finds_the_queue_and_the_history(tmp_path):
    sh("minicondor up")
    (tmp_path / "quick.sub").write_text(job(0, "log = quick.log"))
    sh("mc_submit quick.sub && mc_wait quick.log")
    pids = submit_stubborn_job(tmp_path) + [each["pid"] for each in daemons()]
    sh("minicondor down")
    assert not any(map(alive, pids))
    assert "run ended" in sh("minicondor logs 1.0")
    sh("minicondor up")
    assert sh("mc_history -af ClusterId") == "1\n"
    eventually(lambda: sh("mc_q -af ClusterId NumJobStarts") == "2 2\n")
    assert "cluster 3." in sh("mc_submit quick.sub")


@pytest.mark.parametrize(
    ("number", "whole_group"), [(signal.SIGINT, True), (signal.SIGTERM, False)]
)
def test_interrupting_run_leaves_no_process(tmp_path, folder, number, whole_group):
    command = ["minicondor", "run", "--dir", folder, "sh", "-c", "echo $$; exec sleep 1000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as run:
        pids = [int(run.stdout.readline()), *(each["pid"] for each in daemons())]
        pids += submit_stubborn_job(tmp_path)
        (os.killpg if whole_group else os.kill)(run.pid, number)
    assert run.returncode == 128 + number
    assert not any(map(alive, pids))


def test_run_passes_on_the_commands_status():
    assert attempt("minicondor run --no-pool sh -c 'exit 3'").returncode == 3
    assert attempt("minicondor run --no-pool no-such-command").returncode == 127


def test_an_acknowledged_submit_survives_the_schedds_death(tmp_path):
    sh("minicondor up")
    (tmp_path / "job.sub").write_text(job(extra="hold = true", count=3))
    [schedd] = [each["pid"] for each in daemons() if each["daemon"] == "schedd"]
    sh("mc_submit job.sub")
    os.kill(schedd, signal.SIGKILL)
    eventually(lambda: not alive(schedd))
    assert sh("mc_q -af ProcId") == "0\n1\n2\n"


def test_a_stranger_is_refused_and_the_pool_goes_on(folder):
    sh("minicondor up")
    _, tcp_port, udp_port = PoolFolder(folder).locate("schedd")
    with pytest.raises(Malformed):
        BlockingConnection("127.0.0.1", tcp_port, b"another key")
    with socket.create_connection(("127.0.0.1", tcp_port)) as stream:
        stream.sendall(b"garbage" * 100)
        with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
            datagrams.sendto(b"garbage", ("127.0.0.1", udp_port))
        eventually(lambda: sh("minicondor logs schedd").count("refused a") == 2)
    assert "0 jobs" in sh("mc_q")


@pytest.mark.parametrize("command", ["mc_q", "mc_status", "mc_rm 1", "mc_history", "minicondor ps"])
def test_with_no_pool_a_tool_says_how_to_start_one(command):
    assert "start one with `minicondor up`" in refusal(command)


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_is_installed_and_has_help(tool):
    assert f"mc_{tool}" in sh(f"mc_{tool} --help")


def test_bad_input_gets_one_message_and_queues_nothing(tmp_path):
    (tmp_path / "bad.config").write_text("A = 1\nSTART True\n")
    assert "bad.config, line 2" in refusal("minicondor up -c bad.config")
    (tmp_path / "bad.config").write_text("NUM_CPUS = 1\nNUM_SLOTS = 2\n")
    assert "bad.config, line 2" in refusal("minicondor up -c bad.config")
    assert "not a pool's folder" in refusal("minicondor up --dir .")
    sh("minicondor up")
    for text, place in (
        (job() + "\nexecutable = absent\nqueue", "line 5"),
        ("universe = parallel\n" + job(), "machine_count"),
        ("executable = /bin/true\nrequirements = (\nqueue", "line 2"),
    ):
        (tmp_path / "bad.sub").write_text(text)
        message = refusal("mc_submit bad.sub")
        assert "bad.sub, line" in message
        assert place in message
    assert sh("mc_q -af ProcId") == ""
    assert "7.0" in refusal("mc_rm 7.0")


def test_closed_standard_streams_do_no_harm():
    sh("minicondor up <&- >&- 2>&- && mc_q <&- >&-")
    assert len(daemons()) == 8
