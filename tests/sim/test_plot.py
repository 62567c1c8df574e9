import json
import sys
from argparse import Namespace
from xml.etree import ElementTree

import pytest
from matplotlib import image

from minicondor.cli import timeline as command
from minicondor.errors import UserError
from minicondor.timeline.plot import plot
from minicondor.timeline.reading import Cycle, JobHistory, JobSpan, SlotSpan, Timeline
from minicondor.timeline.rows import BarKind, headline, job_rows, longest_wait, slot_rows

ORANGE = (0xF0, 0xAC, 0x2B)


def free(start, end):
    return SlotSpan(start, end, "Unclaimed", "Idle", None)


def busy(start, end, job):
    return SlotSpan(start, end, "Claimed", "Busy", job)


def ran(job_id, submitted, start, end):
    spans = [JobSpan(submitted, start, "idle"), JobSpan(start, end, "running")]
    spans = [span for span in spans if span.end > span.start]
    return JobHistory(job_id, "ann", submitted, "completed", [start], end, spans)


def pool(jobs=(), slots=None, cycles=()):
    return Timeline(500, list(jobs), list(cycles), slots or {}, [], [])


def said(timeline):
    return headline(timeline, longest_wait(job_rows(timeline)), slot_rows(timeline))


STARVED = JobHistory("9.0", "ann", 0, spans=[JobSpan(0, 500, "idle")])
LATE = pool(
    [ran("1.0", 100, 402, 462)],
    {"slot1@a.org": [free(0, 400), busy(402, 462, "1.0")]},
    [Cycle(100, 0), Cycle(400, 1)],
)


def test_the_headline_names_the_longest_wait():
    assert said(LATE) == "Longest wait: job 1.0 waited 5m2s, and a slot was free for 5m of that."
    assert said(pool([STARVED], {"a": [free(0, 300)], "b": [free(200, 500)]})) == (
        "Longest wait: job 9.0 is still waiting after 8m20s, and a slot was free all that time."
    )
    assert said(pool([ran("1.0", 5, 5, 9)])) == "No job waited."
    assert said(pool()) == "No jobs were in the queue."


def test_a_partitionable_slot_is_free_only_while_nothing_is_carved_from_it():
    slots = {
        "slot1@a": [free(0, 500)],
        "slot1_1@a": [busy(10, 30, "1.0")],
        "slot1_2@a": [busy(20, 40, "1.1")],
    }
    assert [bar[:3] for bar in slot_rows(pool(slots=slots))[0].bars] == [
        (0, 10, BarKind.FREE),
        (40, 500, BarKind.FREE),
    ]


def test_text_is_drawn_as_written_and_the_same_each_time(tmp_path):
    title = r"cost $\oops^$ <b>"
    for name in "a.svg", "b.SVG":
        plot(LATE, tmp_path / name, title)
    drawn = (tmp_path / "a.svg").read_text()
    assert drawn == (tmp_path / "b.SVG").read_text()
    ElementTree.fromstring(drawn)
    for words in r"cost $\oops^$", "waiting 5m2s", "job 1.0", "cycle that matched nothing":
        assert words in drawn


def test_one_starved_job_shows_among_thousands(tmp_path):
    jobs = [ran(f"1.{n}", 0, 0, 50) for n in range(3000)]
    slots = {f"slot{n}@a": [busy(0, 50, f"1.{n}"), free(50, 500)] for n in range(1000)}
    plot(pool([*jobs[:1501], STARVED, *jobs[1501:]], slots), tmp_path / "big.png", "Big")
    pixels = (image.imread(tmp_path / "big.png")[:, :, :3] * 255).round()
    height, width, _ = pixels.shape
    assert height < 1200
    assert (pixels == ORANGE).all(axis=2).sum(axis=1).max() > width / 2


def test_a_pool_with_nothing_in_it(tmp_path):
    plot(Timeline(0, [], [], {}, [], []), tmp_path / "empty.pdf", "")
    assert (tmp_path / "empty.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.txt", r"a.txt: end its name with \.png"),
        ("missing/a.png", "there is no folder"),
        ("folder.png", "cannot write .*folder.png: Is a directory"),
    ],
)
def test_a_file_that_cannot_be_drawn(tmp_path, name, message):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(UserError, match=message):
        plot(pool(), tmp_path / name, "")


def test_names_the_extra_when_matplotlib_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(UserError, match=r"install the plot extra"):
        plot(LATE, tmp_path / "a.png", "")


@pytest.mark.parametrize(("last", "period"), [(None, "22s"), ("3m", "3m"), ("1w", "33m20s")])
def test_the_command_draws_the_latest_jobs_unless_told_a_period(tmp_path, capsys, last, period):
    story = [
        (0, "collector", "ready", {}),
        (10, "schedd", "submitted", {"jobs": ["1.0"], "submitter": "ann"}),
        (20, "schedd", "status", {"jobs": ["1.0"], "status": "removed"}),
        (30, "master", "pool is down", {}),
        (1000, "collector", "ready", {}),
        (1100, "schedd", "submitted", {"jobs": ["2.0"], "submitter": "ann"}),
        (1120, "schedd", "status", {"jobs": ["2.0"], "status": "removed"}),
        (2000, "master", "pool is down", {}),
    ]
    (tmp_path / "log").mkdir()
    with open(tmp_path / "log" / "all.log", "w") as log:
        for time, daemon, event, facts in story:
            print(json.dumps({"time": time, "daemon": daemon, "event": event, **facts}), file=log)
    file = tmp_path / "a.svg"
    assert command.main(Namespace(dir=str(tmp_path), file=str(file), last=last)) == 0
    assert capsys.readouterr().out.startswith(f"Drew {period} from ")
    assert ("job 2.0 waited 20s" in file.read_text()) == (last != "3m")


def test_a_run_has_one_bar_even_if_its_slot_retires():
    twice = ran("1.0", 0, 0, 200)
    twice.spans.append(JobSpan(200, 300, "running"))
    retiring = SlotSpan(100, 200, "Claimed", "Retiring", "1.0")
    slots = {"a": [busy(0, 100, "1.0"), retiring, busy(200, 300, "1.0"), busy(300, 400, "2.0")]}
    [row] = slot_rows(pool([twice], slots))
    assert [bar[:2] for bar in row.bars] == [(0, 200), (200, 300), (300, 400)]
