"""Ordinary MPICH programs, one rank to a slot."""

import re
import subprocess
from pathlib import Path

import pytest

from minicondor import SyncPool


@pytest.fixture(scope="module")
def pool():
    with SyncPool.live() as pool:
        yield pool


@pytest.fixture(scope="module")
def program(tmp_path_factory, compiler):
    path = tmp_path_factory.mktemp("mpi") / "ranks"
    subprocess.run([compiler, Path(__file__).with_name("ranks.c"), "-o", path], check=True)
    return path


def test_each_run_has_shared_memory_of_its_own_which_goes_with_it(pool, program, tmp_path):
    used = []
    for number in range(2):
        [job] = pool.submit(f"""
            universe = mpi
            executable = {program}
            arguments = show-memory
            machine_count = 4
            output = {tmp_path}/out{number}.$(NODE)
            queue
        """)
        assert pool.wait(job)["ExitSignal"] == 9
        used.append(
            set(re.findall(r"/dev/shm/mpich\S+", (tmp_path / f"out{number}.2").read_text()))
        )
    assert all(used)
    assert not used[0] & used[1]
    assert not any(Path(path).exists() for path in used[0] | used[1])


@pytest.mark.parametrize(
    ("how", "attribute", "value"),
    [
        ("behave", "ExitCode", 0),
        ("abort", "ExitCode", 5),
        ("die", "ExitSignal", 9),
        ("fail", "ExitCode", 6),
        ("fail-after", "ExitCode", 7),
        ("forget", "ExitCode", 1),
        ("stay-away", "ExitCode", 1),
    ],
)
def test_a_rank_ends_the_job_with_its_status(pool, program, tmp_path, how, attribute, value):
    [job] = pool.submit(f"""
        universe = mpi
        executable = {program}
        arguments = {how}
        machine_count = 4
        initialdir = {tmp_path}
        output = out.$(NODE)
        should_transfer_files = yes
        queue
    """)
    assert pool.wait(job)[attribute] == value
    said = [(tmp_path / f"out.{rank}").read_text().partition("\n")[0] for rank in range(4)]
    assert said == ["" if how == "stay-away" else f"rank {rank} is here" for rank in range(4)]
