import re
from pathlib import Path

import pytest
from helpers import DEDICATED, gang, job, static


def busy_site(site, profile="htcondor-23"):
    """Three users, of whom two tie, on machines that a job's requirements tell apart by name."""
    config = "NUM_CPUS = 4\nCLAIM_WORKLIFE = 100\nUID_DOMAIN = secret.lab\nDB_LIMIT = 2\n"
    config += (
        "node1.NETWORK_HOSTNAME = zeta.secret.lab\nnode2.NETWORK_HOSTNAME = big-a.secret.lab\n"
    )
    config += 'node1.START = Owner != "carol"\n'
    real = site(config, profile, nodes=2)
    real.run("mc_userprio", "-setfactor", "carol@secret.lab", "4000")
    real.at(30).submit(job(70, "environment = TOKEN=hunter2\ninitialdir = /home/zoe", 12), "zoe")
    real.submit(job(50, 'requirements = regexp("^big", Machine)\nrequest_cpus = 2', 4), "bob")
    real.at(95).submit(job(40, "concurrency_limits = db", 6), "carol")
    return real.at(5000)


@pytest.mark.parametrize("profile", ["htcondor-23", "fast"])
def test_a_replay_has_the_waits_that_happened(cli, site, profile):
    folder = busy_site(site, profile).capture()
    jobs = cli.jobs("replay", folder).values()
    assert len(jobs) == 22
    assert max(each["real_wait"] for each in jobs) > 100
    assert [each["wait"] for each in jobs] == pytest.approx([j["real_wait"] for j in jobs], abs=3)
    assert cli.text("replay", folder).startswith("The replay is close to what happened")


def test_an_anonymous_capture_names_nobody_and_plays_the_same(cli, site):
    real = busy_site(site)
    plain, anonymous = real.capture(), real.capture(anonymize=True)
    texts = {f: "".join(p.read_text() for p in Path(f).iterdir()) for f in (plain, anonymous)}
    names = r"zoe|bob|carol|secret|zeta|big|/home|sleep|example\.org"
    assert len(set(re.findall(names, texts[plain]))) == 9
    assert re.findall(names, texts[anonymous]) == []
    assert "hunter2" not in texts[plain]
    starts = [{n: j["starts"] for n, j in cli.jobs("replay", f).items()} for f in texts]
    assert starts[0] == starts[1]


def test_gangs_are_replayed(cli, site):
    real = site(static(4) + DEDICATED).at(30).submit(job(100, count=3))
    real.at(60).submit(gang(2, 80, count=2), "bob").at(90).submit(gang(3, 30), "cat").at(2000)
    jobs = cli.jobs("replay", real.capture())
    assert jobs["2.0"]["cores"] == 4
    assert jobs["2.0"]["real_wait"] > 60
    for each in jobs.values():
        assert each["wait"] == pytest.approx(each["real_wait"], abs=3)


def test_jobs_that_ran_or_waited_when_the_history_begins_keep_their_places(cli, site):
    real = site(static(2)).at(30).submit(job(100)).submit(job(1000)).submit(job(500, count=3))
    folder = real.at(2000).capture(since=1700)
    jobs = cli.jobs("replay", folder)
    assert "It begins with 2 jobs running and 2 idle" in cli.stderr
    assert {name: each["real_wait"] is None for name, each in jobs.items()} == {
        "2.0": True,
        "3.0": True,
        "3.1": False,
        "3.2": False,
    }
    for name in "3.1", "3.2":
        assert jobs[name]["wait"] == pytest.approx(jobs[name]["real_wait"], abs=2)
        assert jobs[name]["wait"] > 300


def test_a_history_that_was_cut_begins_at_its_first_ending(cli, hand):
    history = [hand.job(3, 0, 5000, 100), hand.job(9, 10, 5100, 100), hand.job(10, 20, 5200, 9)]
    jobs = cli.jobs("replay", hand.write(history=history))
    assert jobs["10.0"]["wait"] == pytest.approx(jobs["10.0"]["real_wait"], abs=45)
    assert jobs["10.0"]["real_wait"] < 120


def test_a_removed_job_waits_until_then_and_a_held_one_is_left_out(cli, site):
    real = site(static(1)).at(30).submit(job(500)).submit(job()).submit(job(extra="hold = true"))
    real.at(230).run("mc_rm", "2", "3")
    jobs = cli.jobs("replay", real.at(900).capture())
    assert (jobs["2.0"]["status"], jobs["2.0"]["wait"], jobs["2.0"]["real_wait"]) == (
        "removed",
        200,
        200,
    )
    assert "3.0" not in jobs
    assert "Left out: 1 job" in cli.stderr


def test_a_job_that_still_waits_counts_up_to_the_capture(cli, site):
    real = site(static(1)).at(30).submit(job(5000)).submit(job())
    waiting = cli.jobs("replay", real.at(1030).capture())["2.0"]
    assert (waiting["status"], waiting["wait"], waiting["real_wait"]) == ("idle", 1000, 1000)


def test_a_transform_is_not_applied_twice(cli, site):
    config = "NUM_CPUS = 4\nJOB_TRANSFORM_NAMES = Up\n"
    config += "JOB_TRANSFORM_Up = EVALSET RequestCpus 2 * RequestCpus"
    folder = site(config).at(30).submit(job(100, count=2)).at(500).capture()
    assert [(j["cores"], j["wait"]) for j in cli.jobs("replay", folder).values()] == [(2, 0.2)] * 2


def test_a_default_request_is_not_that_of_the_memory_used_later(cli, hand):
    ad = hand.long([hand.job(1, 0, 0, 60, ExecutableSize=10, MemoryUsage=9000)], "")
    ad += "RequestMemory = MemoryUsage ?: 1\nRequirements = TARGET.Memory >= RequestMemory\n"
    assert cli.jobs("replay", hand.write(history=ad))["1.0"]["status"] == "completed"


def test_a_proposal_is_compared_with_the_present(cli, site):
    real = site(static(1)).at(30).submit(job(100, '+Project = "a"', 5))
    folder = real.at(40).submit(job(10, '+Project = "b"'), "bob").at(2000).capture()
    data = cli.json("replay", folder, "--set", 'RANK=Project == "b"')
    assert data["present"]["jobs"][-1]["wait"] > 490
    assert data["jobs"][-1]["wait"] < 30


def test_jobs_of_two_schedds_keep_their_own_ids(cli, hand):
    history = [hand.job(1, 0, 0, 60, GlobalJobId=f"{name}#1.0#1") for name in ("a.lab", "b.lab")]
    assert cli.jobs("replay", hand.write(history=history)).keys() == {"a.lab#1.0", "b.lab#1.0"}


def test_a_replay_that_is_wrong_says_so(cli, hand):
    history = [hand.job(n, 2000 * n, 2000 * n + 900, 60) for n in range(1, 4)]
    told = cli.text("replay", hand.write(history=history))
    assert told.startswith("The replay is far from what happened")
    assert "really waited 15m" in told
