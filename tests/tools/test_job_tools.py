"""mc_qedit, mc_prio and mc_vacate_job on a simulated pool."""

import pytest
from helpers import job, starts


@pytest.fixture
def pool(simulate):
    pool = simulate()
    pool.submit(job(extra="hold = true", count=2))
    pool.submit(job(extra="hold = true"))
    return pool


def values(pool, expression):
    return pool.run(["mc_q", "-af", expression]).stdout.split()


@pytest.mark.parametrize(
    ("words", "after"),
    [
        ("1.0 A 1", "1 undefined undefined"),
        ("1 A=-5", "-5 -5 undefined"),
        ("1.1 2 A -5", "undefined -5 -5"),
        ("user A ClusterId+1", "2 2 3"),
        ("1 -constraint ProcId==0 A '\"a=b\"'", "a=b undefined undefined"),
        ("-owner user -jobids 1.1,2.0 A 7", "undefined 7 7"),
    ],
)
def test_qedit_sets_the_chosen_jobs(pool, words, after):
    done = pool.run(f"condor_qedit {words}")
    count = 3 - after.count("undefined")
    assert (done.status, done.stdout) == (0, f'Set attribute "A" for {count} matching jobs.\n')
    assert values(pool, "A") == after.split()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "did not specify any jobs"),
        ("1", "name an attribute"),
        ("1 A 1 B", "B needs a value"),
        ("1 A 1 B '1 +'", "the value of B"),
        ("1 A 1 +B 1", "'+B' is not an attribute's name"),
        ("1 A 1 ClusterId 5", "ClusterId"),
        ("1.0 9.0 A 1", "job 9.0 is not in the queue"),
        ("nobody A 1", "no job in the queue matches"),
        ("-jobids '' A 1", "-jobids needs ids"),
    ],
)
def test_a_failed_qedit_sets_nothing(pool, words, complaint):
    done = pool.run(f"mc_qedit {words}")
    assert done.status == 1
    assert complaint in done.stderr
    assert values(pool, "A") == ["undefined"] * 3


def test_qedit_reads_a_file_and_can_run_dry(pool, tmp_path):
    (tmp_path / "edits").write_bytes(b"A = 1\r\n\r\n# why\r\nB = 2")
    assert pool.run("mc_qedit -dry-run 2 -edits edits").stdout.startswith('Can Set attribute "A"')
    assert values(pool, "A") == ["undefined"] * 3
    pool.run("mc_qedit 2 -edits edits")
    assert values(pool, "A + B") == ["undefined", "undefined", "3"]


def test_prio_sets_and_adjusts(pool):
    for words, after in [
        ("-p 5 1.0", "5 0 0"),
        ("+2 1", "7 2 0"),
        ("-3 user", "4 -1 -3"),
        ("-p -1 -a", "-1 -1 -1"),
        ("-p 1 9.0", "-1 -1 -1"),
    ]:
        done = pool.run(f"condor_prio {words}")
        assert (done.status, done.stdout, values(pool, "JobPrio")) == (0, "", after.split())
    assert done.stderr == "Couldn't retrieve current priority for 9.0.\n"
    for words in "1.0", "-p x 1", "-p 1 +1 1", "+99999999999 1":
        assert pool.run(f"mc_prio {words}").status == 1


@pytest.mark.parametrize(("flag", "verb"), [("", "vacated"), ("-fast", "fast-vacated")])
def test_a_vacated_job_starts_again(pool, flag, verb):
    (running,) = pool.submit(job())
    pool.advance(10)
    assert pool.run("mc_status -run -af ShadowsRunning").stdout == "1\n"
    assert "Shadows" in pool.run("mc_status -run").stdout
    done = pool.run(f"mc_vacate_job {flag} 1.0 {running}")
    assert done.stdout == f"Job {running} {verb}\n"
    assert done.stderr == f"Job 1.0 not running to be {verb}\n"
    pool.advance(200)
    assert len(starts(pool, running)) == 2
