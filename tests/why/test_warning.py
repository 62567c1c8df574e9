"""mc_submit warns of a job that can never run, and of no other."""

import pytest
from helpers import DEDICATED, gang, job, static

from minicondor.why import own_pool

POOL = static(3) + DEDICATED + "DB_LIMIT = 2\n"


@pytest.fixture
def submit(tmp_path):
    def run(pool, text):
        (tmp_path / "job.sub").write_text(text)
        done = pool.run(["mc_submit", "job.sub"])
        assert done.status == 0
        assert "submitted to cluster" in done.stdout
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (job(extra="request_memory = 2000"), "2000 MB of memory"),
        (job(extra="requirements = HasGizmo"), "HasGizmo is undefined"),
        (job(extra="concurrency_limits = db:3"), "concurrency limit db"),
        (job(extra="request_memory = 11 * $(Process)", count=100), "job 1.99 can never"),
        (gang(4), "4 nodes at once"),
        (gang(2, count=2), "4 nodes at once"),
    ],
)
def test_a_hopeless_job_is_queued_with_a_warning(simulate, submit, text, reason):
    pool = simulate(POOL)
    [warning] = submit(pool, text).splitlines()
    assert warning.startswith("WARNING: job 1.")
    assert reason in warning
    assert pool.jobs()


@pytest.mark.parametrize("description", [POOL, "NUM_CPUS = 3\nDB_LIMIT = 2" + DEDICATED])
@pytest.mark.parametrize(
    "text", [job(count=50), job(extra="concurrency_limits = db:2"), gang(3), gang(1, count=3)]
)
def test_a_job_that_can_run_needs_no_explaining_even_in_a_full_pool(
    simulate, submit, monkeypatch, description, text
):
    pool = simulate(description)
    pool.submit(job(1000, "concurrency_limits = db:0.5", count=3))
    pool.advance(5)
    explained = []
    monkeypatch.setattr(own_pool, "hopeless_among", lambda *given: explained.append(given))
    assert submit(pool, text) == ""
    assert not explained


def test_a_job_that_must_only_wait_for_a_policy_draws_no_warning(simulate, submit):
    assert submit(simulate(POOL + "START = KeyboardIdle > 900"), job()) == ""


@pytest.mark.parametrize("daemon", ["collector", "startd"])
def test_a_pool_that_cannot_be_seen_draws_no_warning(simulate, submit, daemon):
    pool = simulate(POOL)
    assert pool.run(["mc_off", "-daemon", daemon]).status == 0
    pool.advance(5)
    assert submit(pool, job(extra="request_memory = 2000")) == ""


def test_a_job_that_may_run_in_what_an_idle_one_leaves_draws_no_warning(simulate, submit):
    pool = simulate("NUM_CPUS = 2\nMEMORY = 2048\nNEGOTIATOR_CYCLE_DELAY = 50")
    pool.submit(job(1000, "request_memory = 1500"))
    assert submit(pool, job(extra="requirements = Memory < 1500")) == ""
    pool.wait("2.0", "running")
