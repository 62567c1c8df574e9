"""The look-alikes give what HTCondor's real wheels gave, in version 1 and in version 2.

To add a case, write a line in offline.txt or pool.txt, and run record.py.
"""

import json
import os
import runpy
from pathlib import Path

import pytest

from minicondor import SyncPool

record = runpy.run_path(Path(__file__).with_name("record.py"))

DEFECTS = ("crashes", "raises SystemError")
"""Outcomes of the real wheels that are never copied."""

DIFFERENCES = {
    "bad input is an error, where HTCondor passes over it": {
        'list(c.parseAds("a = \\n"))': "2",
        'list(c.parseAds("[a = 1"))': "12",
        "c.parseAds('[\\n{\"a\": 1}\\n]')": "1",
        'E("b").eval({"b": 1})': "1",
        "h.Schedd().submit(Submit(HELD), -1).num_procs()": "1",
        "h.Schedd().submit(Submit(HELD), itemdata=iter([])).num_procs()": "1",
        'h.Schedd().act(h.JobAction.Remove, ["x"])': "1",
        'n = held(); h.Schedd().edit([f"{n}.0"], "A", "some words"); values(n, "A")': "12",
        'int(h.Schedd().edit(["99999.0"], "A", "1"))': "12",
    },
    "it works, with a warning, where HTCondor gives a wrong answer": {
        'list(c.parseAds("a = 1", c.Parser.New))': "12",
        'list(c.parseAds("[a = 1]", c.Parser.Old))': "12",
        'h.Schedd().act(h.JobAction.Remove, str(held(2)))["TotalSuccess"]': "1",
        'h.Schedd().submit(Submit(HELD, queue="in a b"), itemdata=None).num_procs()': "2",
        'values(h.Schedd().submit(Submit(HELD), itemdata=[{"x": "a"}]).cluster(), "V")': "1",
    },
    "a time keeps its zone, which HTCondor drops": {
        'ClassAd({"t": datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)})["t"]': "1",
    },
    "the error is of another class": {
        "c.parseOne(3)": "2",
        'Submit(a="1").expand("b")': "1",
        "h.Collector(3)": "1",
    },
    "it works, with no warning, where HTCondor raises": {
        "ClassAd(None)": "1",
        'c.parseAds(\'[{"a": 1}, {"b": "x"}]\', c.Parser.JSON)': "12",
        "c.parseOne('{\"a\": 1}', c.Parser.JSON)": "1",
        'h.param["X"] = "1"; del h.param["X"]; "X" in h.param': "1",
        "type(h.Credd()).__name__": "2",
    },
    "a command is stored in its plain form": {
        'dict(Submit({"a": " x "}))': "2",
        's = Submit(); s["+B"] = "2"; dict(s)': "2",
    },
}
"""By the reason, each case that is known to differ, and in which versions."""


@pytest.fixture(scope="module")
def environ():
    with SyncPool.live(nodes=1) as pool:
        yield dict(pool._backend.session.environ)


def recorded(version, part):
    return json.loads(record["recording"](version, part).read_text())


def agrees(real, ours):
    """Whether we gave the same, or warned of the exception that HTCondor raised."""
    return real in (ours, *DEFECTS) or f"would raise {real.removeprefix('raises ')} " in ours


@pytest.mark.parametrize("version", "12")
@pytest.mark.parametrize("part", ["offline", "pool"])
def test_each_case_agrees_or_is_known_not_to(version, part, environ):
    real, ours = recorded(version, part), record["probe"](version, part, environ)
    assert list(real) == list(ours), "the cases have changed: run record.py"
    known = {
        case
        for cases in DIFFERENCES.values()
        for case, versions in cases.items()
        if version in versions and case in real
    }
    differing = {case for case in real if not agrees(real[case], ours[case])}
    assert {case: (real[case], ours[case]) for case in differing ^ known} == {}


@pytest.mark.parametrize("version", "12")
def test_every_public_name_is_there_or_says_that_it_is_lacking(version, environ):
    ours = record["probe"](version, "names", environ)
    wrong = {
        name: ours.get(name)
        for name, value in recorded(version, "names").items()
        if ours.get(name) != value and ours.get(".".join(name.split(".")[:2])) != "lacking"
    }
    assert wrong == {}


@pytest.mark.clients
@pytest.mark.parametrize("version", "12")
@pytest.mark.parametrize("part", ["names", "offline"])
def test_the_recording_is_what_the_wheel_gives(version, part, cache):
    real = record["real"](version, part, os.fspath(cache.mkdir("wheels")))
    assert real == recorded(version, part)
