"""mc_why runs a copy of a live pool to find when a job starts."""

import json

import pytest
from helpers import eventually, gang, job

from minicondor.runtime.live import family


@pytest.mark.parametrize("work", [job(), gang(2)], ids=["job", "gang"])
def test_a_copy_of_a_live_pool_starts_a_job_in_the_next_cycle(start_live, work):
    pool = start_live(profile="htcondor-23", config="NEGOTIATOR_CYCLE_DELAY = 5000")
    [name] = pool.submit(work)
    starts_in = eventually(
        lambda: json.loads(pool.run(f"mc_why --json {name}").stdout)["starts_in"]
    )
    due = float(pool.run("mc_status -negotiator -af NextNegotiationCycleTime").stdout)
    # A gang starts 1.2 s after its cycle, and QDate is rounded down.
    assert due - pool.job(name)["QDate"] + 1.3 >= starts_in > 4000
    assert pool.job(name).status == "idle"


def test_the_fork_that_runs_the_copy_leaves_nothing_behind(start_live):
    pool = start_live(profile="htcondor-23", config="NEGOTIATOR_CYCLE_DELAY = 5000")
    [name] = pool.submit(job())
    master, *daemons = json.loads(pool.run("minicondor ps --json").stdout)
    eventually(lambda: json.loads(pool.run(f"mc_why --json {name}").stdout)["starts_in"])
    eventually(lambda: set(family.children(master["pid"])) == {each["pid"] for each in daemons})
