"""How far to doubt a copy.

A site may have rules that no capture shows. So the copy first replays the latest jobs. The more it
gets their waits wrong, the more the forecast goes by how long similar jobs really waited.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import accumulate

from minicondor.capture.copy import SiteCopy
from minicondor.capture.past import Past
from minicondor.capture.site import CapturedSite
from minicondor.config import Config
from minicondor.scheduling.policy import negotiator_policy

_MOST_REPLAYED = 3000
_LEAST_DOUBT = 0.1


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


def weight_of_real_waits(doubt: float) -> float:
    """The square, since real waits are a rough guide too. It was chosen by the backtest."""
    return doubt**2


def percentiles(played: Sequence[float], real: Sequence[float], doubt: float) -> list[float]:
    """The 10th, 50th and 90th, where `real` times weigh more, the greater the doubt.

    Of n equal times, the first stands for the percentile 1 / (n + 1).
    """
    of_real = weight_of_real_waits(doubt)
    sides = (played, 1 - of_real), (real, of_real)
    times = sorted((t, weight / len(side)) for side, weight in sides for t in side)

    def reaching(share: float, ordered: list[tuple[float, float]]) -> float:
        sums = accumulate(weight for _, weight in ordered)
        return next(t for (t, _), total in zip(ordered, sums, strict=True) if total >= share)

    return [reaching(0.1, times), reaching(0.5, times), reaching(0.1, times[::-1])]
