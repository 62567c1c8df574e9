"""The ways to ask: mc_why, mc_q, mc_status -for, and a wait that times out."""

import pytest
from helpers import gang, job, static

POOL = static(4) + "START = SlotID > 1 || TARGET.Small =?= true\n"
HOPELESS = job(extra="request_memory = 2G")


def test_the_text_has_a_sentence_then_evidence_then_what_to_do(play):
    pool, _ = play(static(2), HOPELESS)
    assert pool.run("mc_why 1.0").stdout == (
        "Job 1.0 will never start as things stand: it asks for 2048 MB of memory, and the largest "
        "slot has 1024 MB of memory.\n\n"
        "  Of 2 slots, this many pass each clause of the job:\n"
        "        0  TARGET.Memory >= RequestMemory  (added by submit)\n"
        "        2  4 other clauses  (added by submit)\n\n"
        "What to do:\n"
        "  - Set request_memory = 1024; the job then matches. "
        "Or: condor_qedit 1.0 RequestMemory 1024\n"
        "  - Or make the pool fit the job. Start it anew with: "
        "--set MEMORY=4096 --set SLOT_TYPE_1=cpus=1,memory=2048\n"
    )


def test_with_no_job_or_a_cluster_it_takes_the_first_that_waits(play, ask):
    pool, _ = play(POOL, job(count=5))
    assert ask(pool)["job"] == ask(pool, "1")["job"] == "1.3"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "there is no idle job in the queue"),
        ("7.0", "there is no job 7.0 in the queue or the history"),
        ("job.sub", "For a file, use --submit"),
        ("1.0 --submit job.sub", "not both"),
        ("--submit job.sub", "cannot read job.sub"),
        ("--submit ''", "needs a file's name"),
        ("--jobs q", "need --slots"),
        ("-name ap2 1.0", "add --htcondor"),
        ("--htcondor --slots s", "leave out --jobs and --slots"),
    ],
)
def test_a_mistake_is_named(simulate, arguments, message):
    done = simulate().run(f"mc_why {arguments}")
    assert (done.status, done.stdout) == (1, "")
    assert message in done.stderr


@pytest.mark.parametrize("flag", ["-analyze", "-better-analyze", "-better", "-analyze:summary"])
def test_analyze_prints_the_same_answer(play, flag):
    pool, name = play(POOL, HOPELESS)
    assert pool.run(["condor_q", flag, name]).stdout.endswith(pool.run(["mc_why", name]).stdout)


def test_why_gives_a_line_to_each_job_that_waits(play):
    pool, _ = play(POOL, job(count=4), HOPELESS, job(extra="hold = true"))
    rows = [line.split()[:2] for line in pool.run("mc_q -why").stdout.splitlines()[3:]]
    assert rows == [
        ["ID", "CAUSE"],
        ["1.3", "pool-busy"],
        ["2.0", "request-too-large"],
        ["3.0", "held"],
    ]


def test_an_ads_text_stays_on_its_line(play):
    policy = 'periodic_hold = true\nperiodic_hold_reason = eval("\\"one\\ntwo\\033[2J\\"")'
    pool, name = play(POOL, job(1000, policy), 100)
    assert pool.job(name).get("HoldReason") == "one\ntwo\033[2J"
    assert pool.run("mc_q -why").stdout.endswith("is held: one two?[2J.\n")


def test_a_submit_file_is_tried_and_not_queued(simulate, ask, tmp_path):
    pool = simulate(POOL)
    (tmp_path / "good.sub").write_text(job())
    (tmp_path / "bad.sub").write_text(job(extra="request_memory = 600 * $(Process)", count=4))
    good = ask(pool, "--submit", "good.sub")
    assert good["summary"].startswith("If submitted, the job would")
    assert good["remedies"] == []
    assert ask(pool, "--submit", "bad.sub")["summary"].startswith(
        "If submitted, proc 2 would never"
    )
    assert pool.jobs() == []
    assert pool.submit(job()) == ["1.0"]


def test_a_tried_job_stands_behind_those_in_the_queue(play, ask, tmp_path):
    pool, _ = play(None, gang(3), gang(4))
    (tmp_path / "job.sub").write_text(gang(1))
    assert ask(pool, "--submit", "job.sub")["cause"] == "gang-behind-queue-head"


def test_for_lists_the_slots_that_would_take_a_job_or_a_file(play, tmp_path):
    pool, _ = play(POOL, job(extra="requirements = SlotID == 4"), job(extra="hold = true"))
    (tmp_path / "small.sub").write_text(job(extra="+Small = true"))

    def slots(flags):
        return pool.run(f"mc_status {flags} -af SlotID").stdout.split()

    assert slots("-avail") == slots("-for small.sub") == ["1", "2", "3"]
    assert slots("-for 2.0") == ["2", "3"]


def test_for_says_where_to_ask_when_no_slot_would(play):
    pool, name = play(POOL, HOPELESS)
    done = pool.run(["mc_status", "-for", name])
    assert (done.status, done.stdout) == (0, "")
    assert "mc_why 1.0" in done.stderr


def test_a_wait_that_times_out_says_why(play):
    pool, name = play(POOL, HOPELESS)
    with pytest.raises(TimeoutError, match="it asks for 2048 MB of memory"):
        pool.wait(name, "running", timeout="5m")


def test_a_wait_times_out_even_if_the_pool_cannot_say_why(play):
    pool, name = play(POOL, HOPELESS, "mc_off -daemon collector")
    with pytest.raises(TimeoutError, match=r"cannot say why: .*collector"):
        pool.wait(name, "running", timeout="5m")


def test_a_tried_local_job_counts_those_that_run(play, ask, tmp_path):
    text = job(999, "universe = local")
    pool, _ = play("START_LOCAL_UNIVERSE = TotalLocalJobsRunning < 1", text)
    (tmp_path / "job.sub").write_text(text)
    assert ask(pool, "--submit", "job.sub")["cause"] == "schedd-policy"
