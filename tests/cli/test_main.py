"""The minicondor command as a process."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec


def test_a_default_pool_does_not_load_the_reader_of_listings():
    command = [sys.executable, "-X", "importtime", "-m", "minicondor", "run", "--no-pool", "true"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "minicondor.config.layout" in loaded
    assert not loaded & {"minicondor.site", "decimal"}


def test_the_daemons_do_not_load_the_large_features_until_they_are_used():
    unused = "daemons.dagman", "daemons.defrag", "daemons.startd.cron", "runtime.live.rank"
    unused += "runtime.live.url_transfers", "why", "sim"
    code = "import sys, minicondor.cli.start; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "minicondor.daemons.schedd.daemon" in loaded
    for name in unused:
        assert find_spec(f"minicondor.{name}")
        assert f"minicondor.{name}" not in loaded


def list_examples(output):
    environ = {**os.environ, "PYTHONUNBUFFERED": ""}
    done = subprocess.run(["minicondor", "sim"], stdout=output, stderr=subprocess.PIPE, env=environ)
    return done.returncode, done.stderr


def test_a_closed_pipe_ends_it_without_a_word():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert list_examples(pipe) == (128 + signal.SIGPIPE, b"")


def test_a_full_disk_is_one_error():
    with open("/dev/full", "wb") as full:
        assert list_examples(full) == (1, b"ERROR: [Errno 28] No space left on device\n")
