"""Expressions with the results that HTCondor 23.9.6 gave for them."""

import json
import time
from itertools import groupby
from pathlib import Path

import pytest

from minicondor.classad import ParseError, Reads, evaluate, parse, parse_ads, trace, unparse

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_bytes().splitlines()
]
TOPICS = {
    topic: list(cases) for topic, cases in groupby(CASES, lambda case: case["id"].split("/")[0])
}


@pytest.fixture(autouse=True)
def utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def traced(expr, my, target):
    return trace(expr, my, target, Reads())


def result(case, evaluator):
    my, target = (parse_ads(case[side])[0] if side in case else None for side in ("ad", "target"))
    try:
        return unparse(evaluator(parse(case["expr"]), my, target))
    except ParseError:
        return "refused"


@pytest.mark.parametrize("evaluator", [evaluate, traced])
@pytest.mark.parametrize("topic", TOPICS)
def test_results_are_htcondors(topic, evaluator):
    cases = TOPICS[topic]
    assert [(case["expr"], result(case, evaluator)) for case in cases] == [
        (case["expr"], case["expected"]) for case in cases
    ]
