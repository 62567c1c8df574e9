"""Divides each job's idle time among the things it waited for, from what the daemons logged."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import Playback
from minicondor.scheduling.placement import Verdict
from minicondor.story import Entry
from minicondor.timeline.reading import JobSpan, parent_slot


class Cause(Enum):
    """Each value completes "it waited ..."."""

    DROPPED_RESCHEDULE = "for the next cycle, because the schedd dropped its RESCHEDULE"
    CYCLE_DELAY = "for a cycle that NEGOTIATOR_CYCLE_DELAY or NEGOTIATOR_MIN_INTERVAL put off"
    PERIODIC_CYCLE = "for the next periodic cycle (NEGOTIATOR_INTERVAL)"
    SCHEDD_COUNT = "for the schedd to ask for a cycle (SCHEDD_MIN_INTERVAL)"
    BUSY_SLOT = "for a free slot that would take it"
    EARLIER_GANGS = "behind gangs that came first"
    GANG_PASS = "for the dedicated scheduler's next pass"
    NEVER_FITS = "in vain: the pool's dedicated slots could never run it"
    FIRST_PROC_ONLY = (
        "in vain: the dedicated scheduler looks only at proc 0 of a cluster "
        "(DEDICATED_SCHEDULER_FIRST_PROC_ONLY)"
    )
    OTHER_SCHEDULER = "in vain: its Scheduler attribute names another scheduler"
    MESSAGES = "for messages between the daemons"

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")


class _Mark(NamedTuple):
    """A log entry's place. Several have the same time, so they are ordered by index."""

    order: int
    at: float


class _Cycle(NamedTuple):
    order: int
    at: float
    cause: Cause
    asked: float
    """When the first RESCHEDULE since the cycle before was sent."""


class _Start(NamedTuple):
    """How a run came by its slots."""

    claimed: float
    """When the last of them was claimed."""
    freed: float
    """When that one had come free."""
    vacated: float
    """When the last earlier run on any of them ended."""


_SLACK = 1.0
"""Seconds allowed for messages, in judging whether a timer accounts for a wait."""

_Piece = tuple[Cause, float]
"""A cause, and the time until which it holds."""


def explain_waits(playback: Playback) -> dict[str, dict[Cause, float]]:
    """For each job, seconds by cause, in the order in which the causes first arose."""
    log = _Log(playback)
    waits: dict[str, dict[Cause, float]] = {}
    for job in playback.timeline.jobs:
        own = waits[job.id] = {}
        for span in job.spans:
            if span.status == "idle":
                since = span.start
                for cause, until in log.pieces(job.id, playback.sizes[job.id].leader, span):
                    until = min(until, span.end)
                    if until > since:
                        own[cause] = round(own.get(cause, 0) + until - since, 6)
                        since = until
    return waits


class _Log:
    def __init__(self, playback: Playback) -> None:
        config = playback.config.scoped("SCHEDD")
        self._longest_count = config.number("SCHEDD_MIN_INTERVAL") + _SLACK
        self._longest_pass = self._longest_count + config.number("DEDICATED_SCHEDULER_PASS_DELAY")
        self._cycles: list[_Cycle] = []
        self._drops: list[_Mark] = []
        self._became_idle: dict[tuple[str, float], int] = {}
        self._verdicts: defaultdict[str, list[tuple[_Mark, Cause | None]]] = defaultdict(list)
        self._starts: dict[tuple[str, float], _Start] = {}
        self._freed: dict[str, float] = {}
        self._claims: dict[str, tuple[float, float]] = {}
        self._vacated: dict[str, float] = {}
        self._running: dict[str, list[str]] = {}
        self._put_off = False
        self._asked = math.inf
        for order, entry in enumerate(playback.entries):
            self._take(entry, _Mark(order, round(entry["time"] - EPOCH, 6)))

    def _take(self, entry: Entry, mark: _Mark) -> None:
        match entry["event"]:
            case "submitted" | "status" if entry.get("status", "idle") == "idle":
                self._became_idle.update({(job, mark.at): mark.order for job in entry["jobs"]})
            case "sent RESCHEDULE":
                self._asked = min(self._asked, mark.at)
            case "got RESCHEDULE":
                self._put_off |= entry["cycle_in"] > 0
            case "cycle":
                asked = Cause.CYCLE_DELAY if self._put_off else Cause.SCHEDD_COUNT
                cause = Cause.PERIODIC_CYCLE if entry["cause"] == "timer" else asked
                self._cycles.append(_Cycle(*mark, cause, self._asked))
                self._put_off, self._asked = False, math.inf
            case "dropped RESCHEDULE":
                self._drops.append(mark)
            case "waiting" | "skipped":
                self._verdicts[entry["job"]].append((mark, _obstacle(entry)))
            case "slot" if entry["state"] == "Owner":
                self._freed[parent_slot(entry["slot"]) or entry["slot"]] = mark.at
            case "claimed":
                freed = self._freed.get(parent_slot(entry["slot"]) or entry["slot"], 0)
                self._claims[entry["slot"]] = mark.at, freed
            case "started":
                slots = self._running[entry["job"]] = entry["slots"]
                claimed, freed = max(self._claims[slot] for slot in slots)
                vacated = max(self._vacated.get(slot, 0) for slot in slots)
                self._starts[entry["job"], mark.at] = _Start(claimed, freed, vacated)
            case "run ended":
                self._vacated.update(dict.fromkeys(self._running.pop(entry["job"]), mark.at))

    def pieces(self, job: str, leader: str | None, span: JobSpan) -> Iterator[_Piece]:
        since = _Mark(self._became_idle[job, span.start], span.start)
        if leader is None:
            yield from self._asking(since, since, self._starts.get((job, span.end)))
            yield Cause.MESSAGES, span.end
            return
        verdicts = [
            (mark, obstacle)
            for mark, obstacle in self._verdicts[job] or self._verdicts[leader]
            if mark.order > since.order and mark.at < span.end
        ]
        ends = [*(mark.at for mark, _ in verdicts), span.end]
        # A pass says nothing of the gangs behind the one at which it stops.
        prompt = ends[0] - span.start <= self._longest_pass
        yield Cause.GANG_PASS if prompt else Cause.EARLIER_GANGS, ends[0]
        for (mark, obstacle), end in zip(verdicts, ends[1:], strict=True):
            if obstacle is None:
                for cause, until in self._asking(since, mark, self._starts.get((leader, end))):
                    yield cause, min(until, end)
            yield obstacle or Cause.GANG_PASS, end

    def _asking(self, idle: _Mark, asked: _Mark, start: _Start | None) -> Iterator[_Piece]:
        """The time in which a job wanted slots from the negotiator, until it had them all."""
        first = bisect_right(self._cycles, asked.order, key=lambda cycle: cycle.order)
        first_at = self._cycles[first].at if first < len(self._cycles) else math.inf
        ready = max(start.claimed, start.vacated) if start else math.inf
        since = max(idle.order, self._cycles[first - 1].order if first else 0)
        cause = self._cycle_cause(first, since, idle)
        if cause is Cause.SCHEDD_COUNT:
            yield cause, min(self._cycles[first].asked, first_at, ready)
            cause = Cause.MESSAGES
        yield cause, min(first_at, ready)
        if start is None or start.vacated > start.claimed:
            yield Cause.BUSY_SLOT, ready
            return
        last = bisect_right(self._cycles, start.claimed, key=lambda cycle: cycle.at) - 1
        if last > first:
            before = self._cycles[last - 1]
            # Up to the cycle before, the slot was taken, or went to others.
            yield Cause.BUSY_SLOT, max(start.freed, before.at)
            yield self._cycle_cause(last, before.order, idle), self._cycles[last].at
        yield Cause.MESSAGES, ready

    def _cycle_cause(self, index: int, since: int, idle: _Mark) -> Cause:
        """Why the cycle at `index`, which may lie past the end, came no sooner after an entry."""
        coming = Cause.CYCLE_DELAY if self._put_off else Cause.PERIODIC_CYCLE
        unseen = _Cycle(2**63, 0, coming, 0)
        order, at, cause, _ = self._cycles[index] if index < len(self._cycles) else unseen
        dropped = bisect_left(self._drops, (since,)) < bisect_left(self._drops, (order,))
        if cause is not Cause.CYCLE_DELAY and dropped:
            return Cause.DROPPED_RESCHEDULE
        if cause is Cause.SCHEDD_COUNT and at > idle.at + self._longest_count:
            # It was some later job that asked for this cycle.
            return Cause.PERIODIC_CYCLE
        return cause


def _obstacle(entry: Entry) -> Cause | None:
    """What a pass found in a gang's way; None if it asked the negotiator for slots."""
    if entry["event"] == "skipped":
        first_only = "FIRST_PROC_ONLY" in entry["reason"]
        return Cause.FIRST_PROC_ONLY if first_only else Cause.OTHER_SCHEDULER
    known = {Verdict.REQUEST.value: None, Verdict.NEVER.value: Cause.NEVER_FITS}
    return known.get(entry["reason"], Cause.BUSY_SLOT)
