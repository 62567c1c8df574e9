"""A forecast, and its forms for people and for programs."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from minicondor.durations import format_duration
from minicondor.plurals import count
from minicondor.scheduling.causes import Cause
from minicondor.streams import printable

HORIZON = 7 * 86400
"""Seconds that a forecast looks ahead."""
NOT_WAITING = (Cause.RUNNING, Cause.FINISHED, Cause.HELD, Cause.NEEDS_NO_SLOT)
_MOST_ROWS = 30


class Start(NamedTuple):
    """Times are in seconds from the capture. None is never, or beyond the horizon."""

    id: str
    user: str
    cause: Cause
    starts_in: float | None = None
    earliest: float | None = None
    latest: float | None = None
    never: bool = False
    """It cannot start until somebody changes the job or the pool."""

    def when(self) -> str:
        if self.cause in NOT_WAITING:
            return "-"
        return "never" if self.never else _seconds(self.starts_in)

    def spread(self) -> str:
        if self.earliest is None or self.earliest == self.latest:
            return ""
        return f"{_seconds(self.earliest)} to {_seconds(self.latest)}"

    def sentence(self) -> str:
        if self.when() in ("-", "never"):
            return "There is no start to forecast."
        if self.earliest is None:
            return f"It is not expected to start within {format_duration(HORIZON)}."
        spread = self.spread() and f" (8 times in 10: {self.spread()})"
        return f"It is expected to start in {self.when()}{spread}."


class Outlook(NamedTuple):
    now: float
    runs: int
    jobs: Sequence[Start]
    assumed: Sequence[str]

    def data(self) -> dict[str, object]:
        return {
            "time": self.now,
            "runs": self.runs,
            "horizon": HORIZON,
            "jobs": [job._asdict() | {"cause": job.cause.value} for job in self.jobs],
            "assumed": list(self.assumed),
        }

    def rows(self) -> list[list[str]]:
        """A table. Of many jobs it has the first and the last of each cluster."""
        shown = list(self.jobs)
        if len(shown) > _MOST_ROWS:
            clusters = groupby(self.jobs, key=lambda job: job.id.rpartition(".")[0])
            ends = ((jobs[0], jobs[-1]) for jobs in (list(same) for _, same in clusters))
            shown = [job for pair in ends for job in dict.fromkeys(pair)]
        rows = [[job.id, job.user, job.when(), job.spread(), job.cause.value] for job in shown]
        headings = ["job", "user", "starts in", "8 times in 10", "now"]
        return [headings, *(list(map(printable, row)) for row in rows)]

    def basis(self) -> Iterator[str]:
        date = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self.now))
        yield f"From {count(self.runs, 'run')} of a copy of the pool as it was at {date}:"
        yield from (f"  - {sentence}" for sentence in self.assumed)


def _seconds(seconds: float | None) -> str:
    return (
        f"over {format_duration(HORIZON)}" if seconds is None else format_duration(round(seconds))
    )
