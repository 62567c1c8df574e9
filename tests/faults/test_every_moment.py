"""A death at each step of a job's path, in virtual time. None may cost a wait for a long timer."""

import pytest
from helpers import gang, job, phases

DELAY = 0.01


@pytest.mark.parametrize("daemon", ["collector", "negotiator", "schedd", "node1"])
@pytest.mark.parametrize("work", [job(0.05, count=6), gang(4, 0.05)], ids=["jobs", "gang"])
def test_the_pool_is_back_at_work_within_seconds(simulate, daemon, work):
    pool = simulate()
    for step in range(24):
        pool.network(delay=DELAY)
        pool.submit(work)
        pool.advance(DELAY * step)
        pool.crash(daemon)
        pool.restart(daemon)
        pool.submit(gang(4, 0.05))
        pool.advance(10)
        assert pool.jobs("JobStatus != 4") == [], step
        assert phases(pool) == ["Unclaimed/Idle"] * 4, step
