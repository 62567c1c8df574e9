"""Jobs by size, by group and by user: each class's waits and share, and whether it starves."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from .job_figures import JobFigures, Totals, totals_of
from .level import Level, Stretch

_STARVED_WAIT = 3600.0
_STARVED_PART_OF_RUN = 0.1
"""A mean wait that reaches either of these is long."""
_STARVED_FACTOR = 2
"""By how much a starved class waits longer than the other jobs, and has less than an even share."""


class By(Enum):
    SIZE = "size"
    GROUP = "group"
    USER = "user"


class JobClass(NamedTuple):
    by: By
    name: str
    jobs: Sequence[JobFigures]
    totals: Totals
    share: float
    """Of the core time that all jobs used."""
    contested_share: float | None
    """Of that used while two or more classes had jobs waiting; None if none was. In a run that
    goes on until all jobs are done, policy shows in this, and not in `share`."""
    is_starved: bool


def classes_of(jobs: Sequence[JobFigures], by: By, duration: float) -> dict[str, JobClass]:
    """Sizes in their order, and others by their share, the largest first."""
    members = _members(jobs, by)
    totals = {name: totals_of(own) for name, own in members.items()}
    rivals = _Rivals(members, totals, duration) if len(members) > 1 else None
    used = sum(each.core_seconds for each in totals.values())
    classes = [
        JobClass(
            by,
            name,
            members[name],
            totals[name],
            share=round(totals[name].core_seconds / (used or 1), 6),
            contested_share=rivals.contested_share(name) if rivals else None,
            is_starved=rivals.is_starved(name) if rivals else False,
        )
        for name in members
    ]
    if by is not By.SIZE:
        classes.sort(key=lambda each: (-each.totals.core_seconds, each.name))
    return {each.name: each for each in classes}


def worst_served_first(classes: Iterable[JobClass]) -> list[JobClass]:
    return sorted(classes, key=lambda each: -each.totals.mean_wait)


def _members(jobs: Sequence[JobFigures], by: By) -> dict[str, list[JobFigures]]:
    if by is not By.SIZE:
        return _sorted_into(jobs, lambda each: each.group if by is By.GROUP else each.user)
    # A class reaches up to a power of two, and is named for the sizes that it really has.
    by_cores = sorted(jobs, key=lambda each: each.cores)
    classes = _sorted_into(
        by_cores, lambda each: str(each.cores and 2 ** (each.cores - 1).bit_length())
    )
    return {_size_name(own[0].cores, own[-1].cores): own for own in classes.values()}


def _sorted_into(
    jobs: Iterable[JobFigures], key: Callable[[JobFigures], str]
) -> dict[str, list[JobFigures]]:
    classes = defaultdict(list)
    for figures in jobs:
        classes[key(figures)].append(figures)
    return dict(classes)


def _size_name(least: int, most: int) -> str:
    if least != most:
        return f"{least}-{most} cores"
    return "1 core" if most == 1 else f"{most} cores"


class _Rivals:
    """Compares what classes got while they wanted the same pool."""

    def __init__(
        self, members: dict[str, list[JobFigures]], totals: dict[str, Totals], duration: float
    ) -> None:
        self._totals = totals
        self._long_wait = min(_STARVED_WAIT, _STARVED_PART_OF_RUN * duration)
        self._jobs = sum(each.jobs for each in totals.values())
        self._waited = sum(each.jobs * each.mean_wait for each in totals.values())
        self._waiting = {name: _times_as("idle", own) for name, own in members.items()}
        self._members = members
        self._contested = Level(Level(chain(*self._waiting.values())).at_least(2))
        self._used_in_contest = {
            name: _used_in(self._contested, own) for name, own in members.items()
        }
        self._all_used_in_contest = sum(self._used_in_contest.values())

    def contested_share(self, name: str) -> float | None:
        used = self._all_used_in_contest
        return round(self._used_in_contest[name] / used, 6) if used else None

    def is_starved(self, name: str) -> bool:
        """Whether a class gets little as the rest start, and waits far longer or never starts."""
        own = self._totals[name]
        others_wait = (self._waited - own.jobs * own.mean_wait) / (self._jobs - own.jobs)
        factor = 1 if own.never_started == own.jobs else _STARVED_FACTOR
        if own.mean_wait <= max(self._long_wait, factor * others_wait):
            return False
        wanting = Level(chain(self._waiting[name], self._shared)).at_least(2)
        used = _used_in(Level(wanting), self._members[name])
        even_share = self._running.area_in(wanting) / len(self._members)
        return used * _STARVED_FACTOR < even_share and self._is_overtaken(name)

    def _is_overtaken(self, name: str) -> bool:
        """Whether a job of another class started while this one's longest waiter waited."""
        waits = max(self._members[name], key=lambda each: each.wait).waits
        others = chain(*(own for other, own in self._members.items() if other != name))
        starts = (start for figures in others for start in figures.job.starts)
        return any(waits[0].start < start < waits[-1].end for start in starts)

    @cached_property
    def _running(self) -> Level:
        """The cores that all jobs run on."""
        level = Level()
        for figures in chain(*self._members.values()):
            for start, end, _ in figures.runs:
                level.add(figures.cores, start, end)
        return level

    @cached_property
    def _shared(self) -> list[Stretch]:
        """When two or more classes had jobs that waited or ran."""
        present = (
            Level(chain(self._waiting[name], _times_as("running", own))).at_least(1)
            for name, own in self._members.items()
        )
        return Level(chain(*present)).at_least(2)


def _times_as(status: str, jobs: Iterable[JobFigures]) -> list[Stretch]:
    """When any of these jobs had this status."""
    spans = (span for figures in jobs for span in figures.job.spans)
    return Level((start, end) for start, end, each in spans if each == status).at_least(1)


def _used_in(when: Level, jobs: Iterable[JobFigures]) -> float:
    """The core-seconds that jobs used while `when` was 1."""
    return sum(each.cores * when.area(start, end) for each in jobs for start, end, _ in each.runs)
