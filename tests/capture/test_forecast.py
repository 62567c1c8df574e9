import json
from pathlib import Path
from random import Random
from statistics import median

import pytest
from helpers import DEDICATED, gang, job, static

from minicondor.capture.folder import read_capture
from minicondor.capture.site import CapturedSite
from minicondor.forecast.arrivals import Arrivals
from minicondor.forecast.real_waits import RealWaits

TOLD = "--runtime", "int(Args)"


def assert_comes_true(cli, real, jobs):
    now, told = real.pool.time, cli.jobs("forecast", real.capture(), *TOLD)
    truth = real.at(now + 20_000).starts()
    assert len(told) == jobs
    for name, each in told.items():
        assert each["earliest"] == each["starts_in"] == each["latest"]
        assert each["starts_in"] == pytest.approx(truth[name] - now, abs=3), name


@pytest.mark.parametrize("profile", ["htcondor-23", "fast"])
def test_it_goes_by_the_ages_of_claims_and_by_priorities(cli, site, profile):
    real = site("NUM_CPUS = 3\nCLAIM_WORKLIFE = 400\nPRIORITY_HALFLIFE = 300", profile, nodes=2)
    real.at(30).submit(job(170, count=20)).at(200).submit(job(90, count=5), "bob")
    real.run("mc_userprio", "-setfactor", "cat@pool.example.org", "20000")
    assert_comes_true(cli, real.at(260).submit(job(50, count=3), "cat").at(333), jobs=16)


@pytest.mark.parametrize("seconds", [37, 45, 131])
def test_it_knows_when_the_next_cycle_is(cli, site, seconds):
    real = (
        site(static(2) + "CLAIM_WORKLIFE = 0")
        .at(30)
        .submit(job(95))
        .at(36)
        .submit(job(200, count=3))
    )
    assert_comes_true(cli, real.at(seconds), jobs=3 if seconds < 50 else 2)


def test_a_running_gang_keeps_its_slots(cli, site):
    real = (
        site(static(4) + DEDICATED).at(30).submit(gang(3, 400)).at(100).submit(gang(4, 50), "bob")
    )
    assert_comes_true(cli, real.at(200), jobs=1)


def test_an_idle_dedicated_claim_is_let_go_when_its_time_is_up(cli, site):
    real = site(static(2) + DEDICATED).at(30).submit(gang(2, 50)).at(400).submit(job(), "bob")
    assert_comes_true(cli, real.at(450), jobs=1)


def test_a_job_retires_by_how_long_it_has_really_run(cli, site):
    config = (
        static(1) + 'MAXJOBRETIREMENTTIME = 1000\nMachineMaxVacateTime = 0\nRANK = Owner == "bob"'
    )
    real = site(config).at(30).submit(job(5000)).at(500).submit(job(), "bob")
    assert_comes_true(cli, real.at(600), jobs=1)


def test_a_machine_that_defrag_is_draining_comes_back_whole(cli, site):
    defrag = "DAEMON_LIST = $(DAEMON_LIST) DEFRAG\nDEFRAG_DRAINING_MACHINES_PER_HOUR = 6\n"
    real = site(defrag + "NUM_CPUS = 2\nMAXJOBRETIREMENTTIME = 9999\nCLAIM_WORKLIFE = -1")
    real.at(30).submit(job(100)).submit(job(400, count=6))
    real.at(40).submit(job(20, "request_cpus = 2"), "bob").at(650)
    assert real.run("mc_status", "-constraint", "PartitionableSlot", "-af", "Draining") == "true\n"
    told = cli.jobs("forecast", real.capture(), "3.0", *TOLD)["3.0"]
    assert told["starts_in"] == pytest.approx(real.at(5000).starts()["3.0"] - 650, abs=3)
    assert told["starts_in"] < 400


def test_each_schedd_has_its_own_claims_and_its_own_limit(cli, site):
    second = "DAEMON_LIST = $(DAEMON_LIST) S2\nS2 = $(SCHEDD)\nS2.SCHEDD_NAME = second@lab\n"
    real = site(static(3) + second + "S2.MAX_JOBS_RUNNING = 1").at(30).submit(job(50))
    Path("there.sub").write_text(job(300, count=3))
    real.run("mc_submit", "-name", "second@lab", "there.sub")
    told = cli.jobs("forecast", real.at(100).capture(), *TOLD)
    truth = real.at(5000).starts("schedd.s2")
    assert truth["1.2"] > 600
    for name in "1.1", "1.2":
        assert told[f"second@lab#{name}"]["starts_in"] == pytest.approx(truth[name] - 100, abs=3)
    for each in cli.jobs("replay", real.capture()).values():
        assert each["wait"] == pytest.approx(each["real_wait"], abs=3)


def test_a_submit_file_starts_when_it_would_have(cli, site):
    real = site(static(1) + "CLAIM_WORKLIFE = 0").at(30).submit(job(300, count=3)).at(100)
    Path("new.sub").write_text(job(count=2))
    told = cli.jobs("forecast", real.capture(), "--submit", "new.sub", "--user", "bob", *TOLD)
    truth = real.submit(job(count=2), "bob").at(5000).starts()
    assert [told[n]["starts_in"] for n in told] == pytest.approx(
        [truth[n] - 100 for n in told], abs=3
    )
    assert [(each["id"], each["user"]) for each in told.values()] == [
        ("2.0", "bob"),
        ("2.1", "bob"),
    ]


def test_a_slot_is_busy_though_its_job_was_not_seen(cli, hand):
    slot = hand.slot(State="Claimed", Activity="Busy", RemoteUser="zoe@far", JobId="77.0")
    folder = hand.write(slots=[slot], jobs=[hand.job(1, -5)])
    data = cli.json("forecast", folder, "--runtime", "600")
    assert 600 <= data["jobs"][0]["starts_in"] <= 661
    assert "On 1 slot runs a job from a queue that was not seen." in data["assumed"]


def test_jobs_that_will_not_start_say_why(cli, site):
    real = site(static(1)).at(30).submit(job(500)).submit(job(extra="request_memory = 9999"))
    folder = real.submit(job(extra="hold = true")).at(60).capture()
    told = [cli.json("forecast", folder, name)["jobs"][0] for name in ("1", "2.0", "3.0")]
    assert [(each["cause"], each["starts_in"], each["never"]) for each in told] == [
        ("running", None, False),
        ("request-too-large", None, True),
        ("held", None, False),
    ]


def test_lengths_are_those_of_similar_jobs(cli, hand):
    history = [
        hand.job(
            n, 4000 * (n - 50), 4000 * (n - 50), 3000 + 10 * n if n % 2 else 20, Cmd=f"c{n % 2}"
        )
        for n in range(1, 41)
    ]
    jobs = [hand.job(41, -1000, -1000, Cmd="c1"), hand.job(42, -5, Cmd="c0", JobPrio=9)]
    data = cli.json(
        "forecast", hand.write(history=history, jobs=jobs, config="CLAIM_WORKLIFE = -1")
    )
    (told,) = data["jobs"]
    assert 2000 < told["earliest"] < told["starts_in"] < 2400
    assert told["starts_in"] < told["latest"]
    assert "most similar of 40 jobs" in data["assumed"][0]
    assert cli.json("forecast", "site") == data


def test_jobs_that_still_run_make_the_guess_longer(hand):
    ended = [hand.job(n, -900, -900, 10 * n) for n in range(1, 6)]
    running = [hand.job(n, -900, -900) for n in range(6, 16)]
    site = CapturedSite(read_capture(hand.write(history=ended, jobs=[*running, hand.job(16, 0)])))
    assert site.lengths.outlasted_by(0.9, site.jobs[-1], 0) == 20
    assert site.lengths.outlasted_by(0.5, site.jobs[-1], 0) > 900


def test_others_jobs_go_on_coming(cli, site):
    """Zoe's jobs keep her claim, and have done so for days."""
    real = site(
        static(1) + "CLAIM_WORKLIFE = -1\nNEGOTIATOR_INTERVAL = 7200\nSCHEDD_INTERVAL = 7200"
    )
    for hour in range(1, 72, 6):
        real.at(3600 * hour).submit(job(7 * 3600), "zoe")
    folder = real.submit(job()).at(3600 * 68).capture()
    assert cli.jobs("forecast", folder, "13", *TOLD)["13.0"]["starts_in"] < 86400
    told = cli.text("forecast", folder, "13", "--runs", "3")
    assert "over 7d" in told
    assert "Jobs go on coming as they did in the last 2d" in told


def test_waits_that_the_copy_cannot_explain_widen_the_range(cli, hand):
    history = [hand.job(n, 5000 * (n - 30), 5000 * (n - 30) + 3000 + n, 60) for n in range(1, 30)]
    data = cli.json("forecast", hand.write(history=history, jobs=[hand.job(30, -1000)]))
    assert data["jobs"][0]["starts_in"] == pytest.approx(2015, abs=10)
    assert any("of the latest jobs' waiting wrong" in sentence for sentence in data["assumed"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["9"], "there is no cluster 9 in site"),
        (["1.0"], "write a#1.0"),
        (["soon"], "name one job"),
        (["--runtime", "2h"], "is no ClassAd expression"),
        (["--runtime", "Walltime"], "is undefined for job a#1.0"),
        (["--runs", "0"], "--runs must be"),
        (["--htcondor"], "leave out 'site'"),
    ],
)
def test_mistakes(cli, hand, words, cause):
    jobs = [hand.job(1, 0, GlobalJobId=f"{name}#1.0#1") for name in "ab"]
    assert cause in cli.error("forecast", hand.write(jobs=jobs), *words)


def test_mc_why_adds_it_to_an_answer(site):
    real = site(static(1)).at(30).submit(job(100, count=12)).at(980)
    assert "It is expected to start in 2m3" in real.run("mc_why", "--forecast", "1.11")
    answer = json.loads(real.run("mc_why", "--forecast", "--json", "1.10"))
    assert answer["cause"] == "pool-busy"
    assert answer["forecast"]["starts_in"] == pytest.approx(52, abs=3)
    assert json.loads(real.run("mc_why", "--forecast", "--json", "1.9"))["forecast"] is None
    assert "It is expected to start in" in real.run("mc_why", "--forecast", "--submit", "job.sub")


@pytest.mark.parametrize(("others_take", "longest"), [(100, 1000), (3000, 3000)])
def test_a_limit_counts_as_far_as_others_have_kept_to_it(hand, others_take, longest):
    limited = [hand.job(n, -9000, -9000, others_take, MaxRuntime=1000) for n in range(1, 4)]
    unlimited = [hand.job(n, -9000, -9000, 8000) for n in range(4, 9)]
    asked = hand.job(9, 0, MaxRuntime=1000)
    site = CapturedSite(read_capture(hand.write(history=[*limited, *unlimited], jobs=[asked])))
    assert site.lengths.outlasted_by(0.01, site.jobs[-1], 0) == longest
    assert site.lengths.outlasted_by(0.5, site.jobs[-1], 3500) == 8000


def test_arrivals_come_at_the_rate_of_one_of_the_days(hand):
    """Two days had 10 jobs and 30, so a day to come has about the one or the other on average."""
    dates = [-2 * 86400 + 8640 * n for n in range(10)] + [-86000 + 2800 * n for n in range(30)]
    history = [hand.job(n, date, date, 60) for n, date in enumerate(dates, 1)]
    site = CapturedSite(read_capture(hand.write(history=history, jobs=[hand.job(41, 0, 0)])))
    rates = {
        round(sum(date < site.now + 6 * 86400 for date, _ in Arrivals(site).draw(Random(n))) / 60)
        for n in range(10)
    }
    assert rates == {1, 3}


def test_a_job_that_would_start_at_once_is_not_called_running(cli, site):
    real = site(static(1), "fast").at(30)
    Path("new.sub").write_text(job())
    (told,) = cli.jobs("forecast", real.capture(), "--submit", "new.sub", *TOLD).values()
    assert (told["cause"], told["starts_in"]) == ("waiting-for-cycle", 0)


def test_real_waits_are_those_of_jobs_of_a_similar_size(hand):
    small = [hand.job(n, -90_000, -89_900, 60) for n in range(1, 11)]
    large = [hand.job(n, -90_000, -80_000, 60, RequestCpus=8) for n in range(11, 21)]
    asked = [hand.job(21, 0), hand.job(22, 0, RequestCpus=8)]
    site = CapturedSite(read_capture(hand.write(history=[*small, *large], jobs=asked)))
    waits = RealWaits(site)
    assert [median(waits.starts(job)) for job in site.jobs[-2:]] == [100, 10_000]
