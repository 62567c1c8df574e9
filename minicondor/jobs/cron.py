"""A job's `cron_*` schedule, read as HTCondor reads it, which is not quite as cron does.

A step keeps the values that it divides, so `5-30/10` is 10, 20 and 30. A number out of range
stands for every value. Times are local.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from minicondor.classad import Ad
from minicondor.errors import UserError

RANGES = {
    "CronMinute": range(60),
    "CronHour": range(24),
    "CronDayOfMonth": range(1, 32),
    "CronMonth": range(1, 13),
    "CronDayOfWeek": range(8),
}
"""By attribute, the values that it can name. Sunday is both 0 and 7."""

_PART = re.compile(r"(?:\*|(\d{1,9})(?:-(\d{1,9}))?)(?:/0*([1-9]\d{0,8}))?", re.A)
_LONGEST_GAP = 8 * 366
"""The most days from one 29 February to the next."""
_KEYS = tuple(map(str.lower, RANGES))


def has_schedule(job: Ad) -> bool:
    return any(map(job.find, _KEYS))


def chosen(attribute: str, text: str) -> set[int]:
    """The values that one field names. Raises UserError."""
    every, values = RANGES[attribute], set[int]()
    for part in filter(None, text.replace(" ", "").split(",")):
        match = _PART.fullmatch(part)
        if not match:
            raise UserError(f"Invalid parameter value '{text[:60]}' for {attribute}")
        first, last, step = match.groups()
        if first is None and attribute == "CronDayOfWeek":
            continue  # With no weekday named, the day of the month alone decides.
        named = every
        if last or (first and int(first) in every):
            named = range(int(first), int(last or first) + 1)
        values.update(value for value in every if value in named and value % int(step or 1) == 0)
    return values


def doubt(attribute: str, text: str) -> str | None:
    """A warning, if one field will not do what its writer meant."""
    try:
        chosen(attribute, text)
    except UserError:
        return "the job will be held: write numbers, ranges and steps, such as `1,5-9,*/15`"
    every = RANGES[attribute]
    alone = re.findall(r"(?<![^,])\d+(?![^,/])", text.replace(" ", ""))
    if any(int(number) not in every for number in alone):
        return f"as on HTCondor, a number that is not from {every[0]} to {every[-1]} means any"
    return None


def next_time(job: Ad, now: float) -> int:
    """The first whole minute after `now` that fits the job's schedule. Raises UserError."""
    minutes, hours, days, months, weekdays = (
        chosen(attribute, job.string(attribute, "*")) for attribute in RANGES
    )
    if weekdays and len(days) == len(RANGES["CronDayOfMonth"]):
        days = set()
    weekdays = {weekday % 7 for weekday in weekdays}
    times = [time(hour, minute) for hour in sorted(hours) for minute in sorted(minutes)]
    present = datetime.fromtimestamp(now)
    for day in _days_from(present.date()):
        if day.month in months and (day.day in days or day.isoweekday() % 7 in weekdays):
            for moment in (datetime.combine(day, each) for each in times):
                if moment > present and moment.timestamp() > now:
                    return int(moment.timestamp())
    raise UserError("no minute of any year fits them")


def _days_from(first: date) -> Iterator[date]:
    return (first + timedelta(days) for days in range(_LONGEST_GAP))
