"""Input past each limit, given to real tools and daemons under caps on CPU time and memory."""

import json
import os
import signal

import pytest
from helpers import alive, eventually, job, script

from minicondor.client.connection import BlockingConnection
from minicondor.folder import LOOPBACK
from minicondor.protocol.codec import encode
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.protocol.signing import MAX_FRAME

CAPPED = "ulimit -t 20; ulimit -v 2000000; "
"""A process that passes either dies, however busy the machine is."""


def ladder(last, name="A{}", rung="{0} + {0}"):
    """Sixty definitions, each of which uses the next one twice."""
    lines = [f"{name.format(n)} = {rung.format(f'A{n + 1}')}" for n in range(60)]
    return "\n".join([*lines, f"{name.format(60)} = {last}", ""])


LAST_RUNGS = ["1", "random()", "isUndefined(A0)"]
MACROS = {
    "a loop": ("A0 = $(A1)\nA1 = $(A0)", "A0"),
    "doubling": (ladder("x", rung="$({0})$({0})"), "macros"),
    "doubling nothing": (ladder("", rung="$({0})$({0})"), "macros"),
    "doubling in place": ("A0 = x\n" + "A0 = $(A0)$(A0)\n" * 60, "16 MiB"),
    "depth": ("".join(f"A{n} = $(A{n + 1})\n" for n in range(5000)), "deep"),
    "nested names": ("A0 = " + "$(" * 5000 + "x" + ")" * 5000, "deep"),
    "includes": ("include : input", "20"),
    "an endless file": ("include : /dev/zero", "32 MiB"),
    "an endless command": ("include command : yes", "32 MiB"),
    "nesting": ("A0 = " + "(" * 5000 + "1" + ")" * 5000, "500 deep"),
    "tokens": ("A0 = " + "1+" * 300_000 + "1", "500,000 tokens"),
}


@pytest.mark.parametrize("case", MACROS)
def test_a_submit_or_config_file_past_a_limit_is_refused_by_its_line(rig, case):
    text, named = MACROS[case]
    for command, rest in [
        ("mc_submit -dry-run - input", "executable = /bin/true\n+X = $(A0)\nqueue"),
        ("minicondor up -c input", "START = $(A0)"),
    ]:
        (rig.cwd / "input").write_text(f"{text}\n{rest}\n")
        done = rig.attempt(CAPPED + command)
        assert done.returncode == 1
        assert "input, line" in done.stderr
        assert named in done.stderr
        assert len(done.stderr) < 1000


def test_too_many_jobs_are_refused_and_none_is_queued(rig):
    rig.sh(CAPPED + "minicondor up --nodes 1 --set MAX_JOBS_PER_OWNER=5")
    rig.submit(job(extra="hold = true", count=3))
    for count, limit in (10**15, "SUBMISSION"), (3, "OWNER"):
        (rig.cwd / "job.sub").write_text(job(count=count))
        done = rig.attempt(CAPPED + "mc_submit job.sub")
        assert done.returncode == 1
        assert f"MAX_JOBS_PER_{limit}" in done.stderr
    assert rig.queue("ClusterId") == [(1,)] * 3


@pytest.mark.parametrize("last", LAST_RUNGS)
def test_work_that_doubles_in_a_job_stalls_no_daemon(rig, last):
    rig.sh(CAPPED + "minicondor up --set PERIODIC_EXPR_INTERVAL=1")
    for lines, count in [
        ("requirements = A0 > 0", 200),
        ("universe = parallel\nmachine_count = 2\nrequirements = A0 > 0", 1),
        ("hold = true\nperiodic_release = A0 > 0\nperiodic_remove = A0 > 0", 20),
        ("rank = A0\non_exit_hold = A0 > 0", 1),
        ("universe = parallel\nmachine_count = 2\nrank = A0", 1),
        ("hold = true\nperiodic_remove = isError(A59)\n+A59 = error", 1),
    ]:
        (rig.cwd / "job.sub").write_text(job(0, ladder(last, "+A{}") + lines, count))
        rig.sh(CAPPED + "mc_submit job.sub")
    eventually(lambda: rig.history("ClusterId", "JobStatus") == [(4, 4), (5, 4), (6, 3)])
    assert rig.sh(CAPPED + "mc_q 1.0 -af A0") == "error\n"
    assert "1.0" in rig.sh(CAPPED + "mc_why 1.0")
    assert rig.sh("mc_history -constraint 'A0 > 0' -af ClusterId") == ""
    for command in "mc_q -constraint 'A0 > 0'", "mc_rm -constraint 'ProcId == 0 || A0 > 0'":
        assert "passes the limits on an evaluation" in rig.refusal(command)
    assert len(rig.queue("ProcId")) == 221
    rig.sh("mc_rm -all")
    rig.drain()
    rig.assert_no_death()


@pytest.mark.parametrize("last", LAST_RUNGS)
def test_work_that_doubles_in_a_machine_stalls_no_daemon(rig, last):
    names = " ".join(f"A{n}" for n in range(61))
    policy = f"STARTD_ATTRS = {names}\nRANK = A0\nnode1.START = A0 > 0\nNUM_CPUS = 1\n"
    (rig.cwd / "pool.config").write_text(ladder(last) + policy)
    rig.sh(CAPPED + "minicondor up -c pool.config --nodes 12")
    rig.submit(job(0, 'requirements = Machine == "node1" || Machine == "node2"', count=3))
    rig.drain()
    assert rig.history("LastRemoteHost") == [("slot1_1@node2",)] * 3
    assert "passes the limits on an evaluation" in rig.refusal("mc_status -constraint 'A0 > 0'")
    rig.assert_no_death()


def test_a_runaway_pattern_in_many_jobs_stalls_no_daemon(rig):
    rig.sh(CAPPED + "minicondor up --nodes 1")
    text = f'strcat("{"a" * 60}b", ProcId)'
    (rig.cwd / "job.sub").write_text(job(0, f'requirements = regexp("^(a+)+$", {text})', 25))
    rig.sh(CAPPED + "mc_submit job.sub")
    rig.submit(job(0))
    eventually(lambda: rig.history("ClusterId") == [(2,)])
    rig.assert_no_death()


def test_a_client_that_stalls_or_says_too_much_delays_no_other(rig):
    rig.sh(CAPPED + "minicondor up --nodes 1")
    rig.submit(job(extra=f'hold = true\n+Big = "{"x" * 2**20}"', count=20))
    address = LOOPBACK, rig.folder.locate("schedd")[1], rig.folder.key()
    greedy, halting, deaf = (BlockingConnection(*address) for _ in range(3))
    greedy._send((MAX_FRAME + 1).to_bytes(4))
    with pytest.raises(ConnectionError):
        greedy._read(1)
    halting._send(MAX_FRAME.to_bytes(4) + b"and no more")
    deaf._send(deaf._framer.seal(encode((0, QueryQueue(Selection())))))
    rig.submit(job(0))
    eventually(lambda: rig.history("ClusterId") == [(2,)])
    assert "over the limit" in rig.log("schedd")
    for each in greedy, halting, deaf:
        each.close()
    rig.assert_no_death()


def test_a_job_that_keeps_forking_and_ignores_sigterm_is_removed_whole(rig):
    rig.sh("minicondor up --nodes 1")
    body = (
        "trap '' TERM; echo $$ >>pids\n"
        '[ "$1" -lt 100 ] && { sleep 0.02; setsid "$0" $(($1 + 1)) & }\n'
        "exec sleep 1000"
    )
    script(rig.cwd / "job.sh", body)
    (noted := rig.cwd / "pids").touch()
    rig.submit("executable = job.sh\narguments = 0\njob_max_vacate_time = 1\nqueue")
    eventually(lambda: len(noted.read_text().split()) > 5)
    rig.submit(job(0))
    rig.sh("mc_rm 1")
    rig.drain()
    assert not any(alive(pid) for pid in noted.read_text().split())
    assert rig.history("ClusterId", "JobStatus") == [(1, 3), (2, 4)]


def test_a_stalled_startd_costs_the_answer_only_its_time(rig):
    rig.sh("minicondor up --nodes 1 --profile htcondor-23 --set NEGOTIATOR_CYCLE_DELAY=5000")
    rig.submit(job())
    startd = rig.folder.locate("startd.node1")[0]
    os.kill(startd, signal.SIGSTOP)
    try:
        done = rig.attempt("mc_why --json 1.0")
    finally:
        os.kill(startd, signal.SIGCONT)
    answer = json.loads(done.stdout)
    assert (answer["cause"], answer["starts_in"], done.stderr) == ("waiting-for-cycle", None, "")
