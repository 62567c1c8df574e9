"""When a job will start, going only by how long similar jobs really waited."""

import math
from typing import NamedTuple

from minicondor.capture.jobs import CapturedJob
from minicondor.capture.lengths import limit_of
from minicondor.capture.site import CapturedSite
from minicondor.capture.survival import Case, Survival

_MOST_JOBS = 2000
"""Of more than so many, an even sample is taken."""
_TIMES = 19
_SAME_OWNER = 2
_OWN_WEIGHT = 0.1
_SHORTEST = 60.0
"""Seconds. A limit, or a wait that goes on, is taken to be at least so long."""


class _Kind(NamedTuple):
    owner: str
    cores: int
    limit: float

    def likeness(self, other: "_Kind") -> float:
        """Halved by twice or half the cores, and likewise by the limit on its length."""
        weight = _ratio(self.cores, other.cores) * _ratio(self.limit, other.limit)
        return weight * _SAME_OWNER if self.owner == other.owner else weight


class RealWaits:
    def __init__(self, site: CapturedSite) -> None:
        self._now = site.now
        self._seen = [
            (_kind(job), wait, job.started is None)
            for job in site.jobs[:: math.ceil(len(site.jobs) / _MOST_JOBS)]
            if job.wants_slot and (wait := job.wait(0, site.now)) is not None
        ]
        self._survivals: dict[_Kind, Survival] = {}

    def starts(self, job: CapturedJob) -> list[float]:
        """Equally likely times from now, going by jobs that had waited as long."""
        age, survival, times = self._now - job.queued, self._survival(_kind(job)), []
        for place in range(1, _TIMES + 1):
            wait, rest = survival.outlasted_by(place / (_TIMES + 1), age)
            # Past the longest wait, a job is as likely as not to wait as long again.
            times.append((max(wait, _SHORTEST) / rest if rest else wait) - age)
        return times

    def _survival(self, kind: _Kind) -> Survival:
        if kind not in self._survivals:
            cases = (Case(wait, waits, kind.likeness(other)) for other, wait, waits in self._seen)
            self._survivals[kind] = Survival(cases, _OWN_WEIGHT)
        return self._survivals[kind]


def _kind(job: CapturedJob) -> _Kind:
    """A job with no limit counts as one with a week's."""
    return _Kind(job.owner, max(job.cores, 1), min(max(limit_of(job), _SHORTEST), 7 * 86400))


def _ratio(one: float, other: float) -> float:
    return min(one, other) / max(one, other)
