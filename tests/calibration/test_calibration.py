"""The simulator's waits against recordings of real HTCondor. See docs/calibration.md."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
CALIBRATE = HERE.parents[1] / "scripts" / "calibration" / "calibrate.py"


def differing(parent):
    folders = sorted((HERE / parent).iterdir())
    command = [sys.executable, CALIBRATE, "compare", *folders]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.endswith(f" of {len(folders)} agree\n"), done.stderr
    return [line.split()[0] for line in done.stdout.splitlines() if line.endswith("differs")]


def test_the_studied_workloads_agree_but_for_three():
    assert differing("studied") == ["134-quotas", "163-sharing", "191-sizes"]


def test_no_more_fresh_workloads_differ_than_the_docs_say():
    assert len(differing("fresh")) <= 2
