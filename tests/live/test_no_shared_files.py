"""A pool whose slots share no files with the submit side, as on most campuses."""

import subprocess

import pytest
from helpers import script

LISTING = """Name = "slot1@a"\nCpus = 1\nMemory = 4096\nDisk = 9999999\nArch = "X86_64"
OpSys = "LINUX"\nRequirements = true\nHasFileTransfer = true\nFileSystemDomain = "campus"
"""
STEPS = """
    for line in 'transfer_input_files = data' '' 'should_transfer_files = no'; do
        printf 'executable = job.sh\\nlog = log\\n%s\\nqueue' "$line" | mc_submit >/dev/null
    done
    mc_wait log 1 >/dev/null; mc_wait log 2 >/dev/null
    for job in 1 2; do mc_history $job -af ExitCode; done
"""


def run(folder, steps, *flags):
    (folder / "slots").write_text(LISTING)
    (folder / "data").write_text("needed")
    script(folder / "job.sh", "cat data")
    command = ["minicondor", "run", *flags, "sh", "-c", steps]
    return subprocess.check_output(command, cwd=folder, text=True, timeout=60)


@pytest.mark.parametrize("machines", [(), ("--slots", "slots")])
def test_a_forgotten_input_fails_and_a_job_that_transfers_nothing_waits(tmp_path, machines):
    said = run(tmp_path, f"{STEPS} mc_why 3", "--no-shared-files", *machines)
    assert said.startswith("0\n1\n")
    assert "should_transfer_files = YES" in said


def test_by_default_a_forgotten_input_goes_unnoticed(tmp_path):
    assert run(tmp_path, STEPS) == "0\n0\n"
