"""How far to doubt a copy, and what to go by in its place.

A site may have rules that no capture shows. So the copy first replays the latest jobs. As far as it
gets their waits wrong, the forecast goes by how long similar jobs really waited.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import accumulate

from minicondor.capture.copy import SiteCopy
from minicondor.capture.jobs import CapturedJob
from minicondor.capture.lengths import Durations
from minicondor.capture.past import Past
from minicondor.capture.site import CapturedSite
from minicondor.config import Config
from minicondor.scheduling.policy import negotiator_policy

_MOST_REPLAYED = 3000
_LEAST_DOUBT = 0.05
_FEWEST_WAITS = 5
"""Waits scatter more than lengths do, so it takes more of them to go by."""
_REAL_TIMES = 19


def doubt_in(site: CapturedSite, config: Config, progress: Callable[[float], None]) -> float:
    """From 0 to 1: the share of the waiting that the replay gets wrong, by more than a cycle."""
    if not site.lengths.are_known:
        return 0.0
    past = Past(site, max(site.beginning, site.jobs[-_MOST_REPLAYED:][0].queued))
    copy = SiteCopy(site, config, past.begins)
    with closing(copy.pool):
        past.play(copy, progress)
    slack = min(negotiator_policy(config).interval, 300)
    wrong = whole = 0.0
    for job in past.jobs:
        if (real := job.wait(past.begins, site.now)) is not None:
            last = copy.time_of(site.now if job.started else job.ended or site.now)
            since = copy.time_of(max(job.queued, past.begins))
            ours = max(min(copy.starts.get(job, last), last) - since, 0)
            wrong += max(abs(ours - real) - slack, 0)
            whole += max(ours, real)
    return wrong / whole if wrong > _LEAST_DOUBT * whole else 0.0


class RealWaits:
    def __init__(self, site: CapturedSite) -> None:
        self._now = site.now
        waits = ((job, job.wait(0, site.now)) for job in site.jobs if job.wants_slot)
        self._waits = Durations(
            ((job, wait, job.started is None) for job, wait in waits if wait is not None),
            _FEWEST_WAITS,
        )

    def starts(self, job: CapturedJob) -> list[float]:
        """Equally likely times from now, going by jobs that had waited as long."""
        age = self._now - job.queued
        shares = (place / (_REAL_TIMES + 1) for place in range(1, _REAL_TIMES + 1))
        return [self._waits.outlasted_by(share, job, age) - age for share in shares]


def percentiles(played: Sequence[float], real: Sequence[float], doubt: float) -> list[float]:
    """The 10th, 50th and 90th, where `real` times weigh `doubt` and `played` ones the rest.

    Of n equal times, the first stands for the percentile 1 / (n + 1).
    """
    sides = (played, 1 - doubt), (real, doubt)
    times = sorted((t, weight / len(side)) for side, weight in sides for t in side)

    def reaching(share: float, ordered: list[tuple[float, float]]) -> float:
        sums = accumulate(weight for _, weight in ordered)
        return next(t for (t, _), total in zip(ordered, sums, strict=True) if total >= share)

    return [reaching(0.1, times), reaching(0.5, times), reaching(0.1, times[::-1])]
