import math

import pytest

from minicondor.durations import format_duration, parse_duration
from minicondor.errors import UserError


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("100s", 100),
        ("2h", 7200),
        ("1h30m", 5400),
        (" 1H 30 m ", 5400),
        ("1w", 604800),
        ("1.5d", 129600),
        ("250ms", 0.25),
        ("90", 90),
        (90, 90),
        (0.5, 0.5),
        (0, 0),
    ],
)
def test_reads_what_people_write(value, seconds):
    assert parse_duration(value) == seconds


@pytest.mark.parametrize(
    "value", ["", "soon", "1h30", "-5s", "1:30", "5 months", "inf", "h", -1, math.nan, True, [1]]
)
def test_refuses_the_rest_by_name(value):
    with pytest.raises(UserError, match="is not a duration") as caught:
        parse_duration(value)
    assert repr(value) in str(caught.value)


@pytest.mark.parametrize("value", ["1501w", math.inf, 10**400, "9" * 400], ids=range(4))
def test_has_a_limit(value):
    with pytest.raises(UserError, match="the longest duration is 1500w"):
        parse_duration(value)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0s"),
        (0.0123, "0.012s"),
        (2.5, "2.5s"),
        (22, "22s"),
        (59.99, "1m"),
        (302, "5m2s"),
        (3599.9, "1h"),
        (5400, "1h30m"),
        (86399, "1d"),
        (90000, "1d1h"),
        (604800 * 10, "70d"),
    ],
)
def test_writes_the_two_largest_units(seconds, text):
    assert format_duration(seconds) == text
    assert parse_duration(text) == pytest.approx(seconds, rel=0.03)
