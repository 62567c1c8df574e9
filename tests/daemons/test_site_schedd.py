"""What a site has its schedd do: an event log for all, a pace of starts, and named policies."""

import re

import pytest
from helpers import job, starts, static

from minicondor.jobs.log_reader import LogReader

EVENT_LOG = "EVENT_LOG = EventLog\nEVENT_LOG_JOB_AD_INFORMATION_ATTRS = Project Nope"


def test_the_event_log_has_every_jobs_events_once(start_live):
    pool = start_live(static(1), config=EVENT_LOG)
    [queued] = pool.submit(job(0, '+Project = "atlas"\nlog_xml = true'))
    pool.wait(queued)
    folder = pool.run("mc_config_val LOG").stdout.strip()
    assert pool.run(f"mc_wait {folder}/EventLog {queued}").stdout == "All jobs done.\n"
    with open(f"{folder}/EventLog", "rb") as file:
        header, *events = [each for each in LogReader("log").feed(file.read()) if each.code != 6]
    assert (header.code, header.cluster) == (8, -1)
    assert [each.code for each in events if each.code != 28] == [0, 1, 5]
    assert re.fullmatch(r"\d\d/\d\d \d\d:\d\d:\d\d", events[0].stamp)
    assert 'Project = "atlas"' in events[1].text
    assert "Nope" not in events[1].text
    assert 28 not in [each.code for each in pool.events(queued)]


@pytest.mark.parametrize(
    ("config", "extra", "times"),
    [
        ("JOB_START_DELAY = 3", "", [0, 3, 6, 9, 12, 100]),
        ("JOB_START_DELAY = 10\nJOB_START_COUNT = 2", "", [0, 0, 10, 10, 20, 100]),
        ("", "next_job_start_delay = 5", [0, 5, 10, 15, 20, 100]),
    ],
)
def test_starts_are_paced_except_on_a_claim_that_has_just_run_a_job(simulate, config, extra, times):
    pool = simulate(static(5), config=config)
    jobs = pool.submit(job(100, extra, count=6))
    pool.advance(300)
    began = sorted(starts(pool, each)[0] for each in jobs)
    assert [round(each - began[0]) for each in began] == times


def test_the_first_named_condition_that_holds_gives_the_reason(simulate):
    config = """
        SYSTEM_PERIODIC_HOLD_NAMES = Broken Old Big
        SYSTEM_PERIODIC_HOLD_Broken = (
        SYSTEM_PERIODIC_HOLD_Old = Age > 5
        SYSTEM_PERIODIC_HOLD_Old_REASON = "too old"
        SYSTEM_PERIODIC_HOLD_Old_SUBCODE = 7
        SYSTEM_PERIODIC_HOLD_Big = Age > 1
    """
    with pytest.warns(UserWarning, match="HOLD_Broken .* does without it"):
        pool = simulate(config=config)
    pool.submit(job(500, "+Age = 4 * $(Process)", count=3))
    pool.advance(100)
    assert pool.run("mc_q -af:, HoldReasonSubCode HoldReason").stdout.splitlines() == [
        "undefined, undefined",
        "0, The system macro SYSTEM_PERIODIC_HOLD expression 'Age > 1' evaluated to TRUE",
        "7, too old",
    ]


def test_a_slot_shows_the_named_attributes_of_the_job_that_it_runs(simulate):
    pool = simulate(static(1), config="STARTD_JOB_ATTRS = Project")
    pool.submit(job(60, '+Project = "a"'))
    pool.submit(job(60))
    pool.submit(job(60, '+Project = "c"'))
    shown = []
    for seconds in 30, 60, 60, 60:
        pool.advance(seconds)
        shown += pool.run("mc_status -af Project").stdout.split()
    assert shown == ["a", "undefined", "c", "undefined"]
