"""The minicondor command as a process."""

import subprocess
import sys


def test_a_default_pool_does_not_load_the_reader_of_listings():
    command = [sys.executable, "-X", "importtime", "-m", "minicondor", "run", "--no-pool", "true"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "minicondor.config.layout" in loaded
    assert not loaded & {"minicondor.site", "decimal"}
