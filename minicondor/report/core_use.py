"""What the pool's cores were doing at each moment, from the states of its slots."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from minicondor.events.records import Died, SlotChanged, Stopping
from minicondor.jobs.codes import format_id
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import Playback
from minicondor.timeline.reading import parent_slot

from .job_figures import JobFigures, Use
from .level import Level

_BY_STATE = {
    "Unclaimed": Use.FREE,
    "Claimed": Use.CLAIMED_IDLE,
    "Preempting": Use.CLAIMED_IDLE,
    "Drained": Use.DRAINING,
    "Owner": Use.UNAVAILABLE,
}
"""A claimed core counts as idle, except while a job that asked for it runs there."""


class CoreUse:
    def __init__(self, playback: Playback, jobs: Mapping[str, JobFigures]) -> None:
        reader = _Reader(playback.cores, jobs)
        for time, daemon, event in playback.story:
            if type(event) is SlotChanged:
                reader.change(event, daemon, round(time - EPOCH, 6))
            elif type(event) is Died:
                reader.remove_startd(event.name, round(time - EPOCH, 6))
            elif type(event) is Stopping:
                reader.remove_startd(daemon, round(time - EPOCH, 6))
        reader.finish(playback.timeline.duration)
        self.levels = reader.levels

    def between(self, start: float, end: float) -> dict[Use, float]:
        """Core-seconds, which add up to all that the pool had."""
        return {use: round(level.area(start, end), 6) + 0.0 for use, level in self.levels.items()}


class _Slot(NamedTuple):
    since: float
    startd: str
    event: SlotChanged
    use: Use


class _Reader:
    """Moves cores from one use to another. All begin as unavailable."""

    def __init__(self, cores: int, jobs: Mapping[str, JobFigures]) -> None:
        self._jobs = jobs
        self._slots: dict[str, _Slot] = {}
        self._carved: Counter[str] = Counter()
        """By partitionable slot, the cores of its dynamic slots."""
        self.levels = {use: Level() for use in Use}
        self.levels[Use.UNAVAILABLE].add(cores, 0)

    def change(self, event: SlotChanged, startd: str, at: float) -> None:
        name, cores = event.slot, event.cpus or 0
        before, use = self._slots.pop(name, None), _BY_STATE[event.state]
        parent = self._slots.get(parent_slot(name) or "")
        if before:
            self._count_run(before, at)
        elif parent:
            self._carved[parent.event.slot] += cores
        if parent and event.state == "Owner":  # A dynamic slot goes back to its parent.
            self._carved[parent.event.slot] -= cores
            use = parent.use
        else:
            self._slots[name] = _Slot(at, startd, event, use)
        source = before or parent
        self._move(cores - self._carved[name], source.use if source else Use.UNAVAILABLE, use, at)

    def remove_startd(self, startd: str, at: float) -> None:
        for name in [name for name, slot in self._slots.items() if slot.startd == startd]:
            slot = self._slots.pop(name)
            self._count_run(slot, at)
            cores = (slot.event.cpus or 0) - self._carved.pop(name, 0)
            self._move(cores, slot.use, Use.UNAVAILABLE, at)

    def finish(self, at: float) -> None:
        for slot in self._slots.values():
            self._count_run(slot, at)

    def _move(self, cores: int, source: Use, target: Use, at: float) -> None:
        if source is not target:
            self.levels[source].add(-cores, at)
            self.levels[target].add(cores, at)

    def _count_run(self, slot: _Slot, until: float) -> None:
        """Take the time in which a job ran on a slot out of the slot's idle time."""
        event = slot.event
        if event.job is None or event.activity == "Suspended":
            return
        figures = self._jobs[format_id(event.job)]
        cores = min(figures.size.cpus, event.cpus or 0)
        for run in figures.runs:
            start, end = max(run.start, slot.since), min(run.end, until)
            if start < end:
                self.levels[slot.use].add(-cores, start, end)
                self.levels[run.use].add(cores, start, end)
