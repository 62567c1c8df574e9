"""Another project's tests, under `minicondor run` and with the fixtures."""

import os
import signal
import subprocess
import sys

import pytest
from helpers import alive, eventually

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
RUN = ["minicondor", "run", "--"]


def test_the_look_alikes_come_before_a_wheel_only_under_run():
    code = [sys.executable, "-W", "ignore", "-c", "import htcondor2; print(htcondor2.version())"]
    assert b"minicondor" not in subprocess.check_output(code)
    assert b"minicondor" in subprocess.check_output([*RUN, *code])


def test_a_python_with_no_packages_can_use_them(tmp_path):
    (tmp_path / "minicondor").mkdir()  # As a checkout in the current folder would be.
    code = (
        "import classad, classad2, htcondor.dags, htcondor2, importlib.util;"
        "assert not importlib.util.find_spec('uvloop');"
        "print(htcondor2.Schedd().submit(htcondor2.Submit(executable='/bin/true')).cluster())"
    )
    assert subprocess.check_output([*RUN, sys.executable, "-S", "-c", code], cwd=tmp_path) == b"1\n"


def test_a_failure_under_run_tells_that_tests_part_of_the_story(tmp_path):
    (tmp_path / "test_x.py").write_text(
        "import htcondor2 as h\n"
        "def hold(reason):\n"
        "    cluster = h.Schedd().submit(h.Submit(executable='/bin/true', requirements='false'))\n"
        "    h.Schedd().act(h.JobAction.Hold, int(cluster), reason.upper())\n"
        "def test_a(): hold('earlier')\n"
        "def test_b(): hold('later'); assert False\n"
    )
    report = subprocess.run([*RUN, *PYTEST], cwd=tmp_path, capture_output=True, text=True).stdout
    story = report.partition("The pool's story")[2]
    assert "LATER" in story
    assert "EARLIER" not in story


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_a_test_that_ends_badly_leaves_nothing(tmp_path, ending):
    temporary = tmp_path / ("long name" * 25)
    temporary.mkdir(parents=True)
    (tmp_path / "test_x.py").write_text(
        f"""
import subprocess, sys
def test_x(condor_pool):
    text = b'''
        executable = /bin/sh
        arguments = "-c 'echo $$ > {tmp_path}/pid; exec sleep 600'"
        queue
    '''
    subprocess.run("condor_submit", input=text, check=True)
    condor_pool.wait("1.0", "running")
    assert sys.stdin.read()
"""
    )
    command, pid = [*PYTEST, "-s", f"--basetemp={tmp_path}/base"], tmp_path / "pid"
    environ = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=tmp_path, env=environ, stdin=subprocess.PIPE) as run:
        job = int(eventually(lambda: pid.exists() and pid.read_text()))
        assert list(temporary.iterdir())
        if ending:
            run.send_signal(ending)
    assert run.returncode
    eventually(lambda: not alive(job) and not list(temporary.iterdir()))


def test_a_path_too_long_for_sqlite_is_avoided_or_refused(tmp_path):
    long = tmp_path.joinpath(*["x" * 200] * 3)
    long.mkdir(parents=True)
    subprocess.run([*RUN, "condor_q"], env={**os.environ, "TMPDIR": str(long)}, check=True)
    refusal = subprocess.run(["minicondor", "run", "--dir", long, "true"], capture_output=True)
    assert b"name a shorter folder" in refusal.stderr


def test_a_forked_child_does_not_keep_a_pool_open(start_live):
    pool = start_live()
    waiting, release = os.pipe()
    if not (child := os.fork()):
        os.read(waiting, 1)
        os._exit(0)
    try:
        pool.close()
        assert alive(child)
    finally:
        os.write(release, b"x")
        os.waitpid(child, 0)
        os.close(waiting)
        os.close(release)
