"""Divides each job's idle time among the things that it waited for.

The reasons are those that the negotiator and the dedicated scheduler gave. Each holds until what
it names has come free, or else until the next is given. The time that is left was spent waiting
for a cycle or a pass.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple

from minicondor.events import records
from minicondor.jobs.codes import JobId, JobStatus, format_id, id_of
from minicondor.protocol.message import COLLECTOR, NEGOTIATOR, SCHEDD
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import Playback
from minicondor.scheduling import timer_bounds
from minicondor.scheduling.causes import Rejection
from minicondor.scheduling.policy import schedd_policy
from minicondor.timeline.reading import JobSpan, parent_slot

from .limit_use import LimitUse
from .outages import Outages
from .wait_kinds import BY_VERDICT, Wait, Waited, WaitedInTurns, wait_for


class _Mark(NamedTuple):
    """An event's place in the story. Several have the same time, so they are ordered by index."""

    order: int
    at: float


class _Cycle(NamedTuple):
    order: int
    at: float
    wait: Wait
    """Why it came no sooner."""
    asked: float
    """When the first RESCHEDULE since the cycle before was sent."""


class _Start(NamedTuple):
    """How a run came by its slots."""

    claimed: float
    """When the last of them was claimed."""
    freed: float
    """When that one had come free."""
    last_relief: float
    """When, before that, any claim had last ended or any job been edited. Either can make
    room under a limit, or let a job match."""
    vacated: float
    """When the last earlier run on any of them ended."""


_Request = tuple[str, int] | str
"""A submitter and one of their autoclusters, or else the id of a gang."""
_Piece = tuple[Wait, float]
"""A wait, and the time until which it lasts."""

_END = 2**63
"""A place after every event of the story."""
_SLACK = 1.0
"""Seconds allowed for messages, in judging whether a timer accounts for a wait."""
_MOST_PARTS = 16
"""Of one wait, that are kept as they came."""
_FOR_A_SLOT = (Wait.BUSY_SLOT, Wait.SLOTS_RESERVED_FOR_GANG, Wait.FRAGMENTED_SLOTS)
_FOR_A_CYCLE = (Wait.CYCLE_DELAY, Wait.PERIODIC_CYCLE)


def explain_waits(playback: Playback) -> dict[str, list[Waited]]:
    """For each job, what it waited for, in order of time."""
    history = _History(playback)
    waits: dict[str, list[Waited]] = {}
    for job in playback.timeline.jobs:
        own = waits[job.id] = []
        for span in job.spans:
            if span.status != "idle":
                continue
            since, parts = span.start, []
            for wait, until in history.pieces(job.id, playback.sizes[job.id].leader, span):
                until = min(until, span.end)
                if until > since:
                    parts += history.outages.split(wait, since, until)
                    since = until
            own += _condensed(parts)
    return waits


def _condensed(parts: list[Waited]) -> list[Waited]:
    """In a full pool two causes can take turns at every cycle, for every job in the queue."""
    if len(parts) <= _MOST_PARTS:
        return parts
    first, middle, last = parts[:2], parts[2:-3], parts[-3:]
    seconds: defaultdict[Wait, float] = defaultdict(float)
    for wait, start, end in middle:
        seconds[wait] += end - start
    kind = Waited if len(seconds) == 1 else WaitedInTurns
    times = pairwise(round(at, 6) for at in accumulate(seconds.values(), initial=middle[0].start))
    return [*first, *(kind(wait, *at) for wait, at in zip(seconds, times, strict=True)), *last]


class _History:
    def __init__(self, playback: Playback) -> None:
        self._sizes = playback.sizes
        self._longest_count = timer_bounds.until_count(schedd_policy(playback.config)) + _SLACK
        self._diagnoses = playback.diagnoses
        self._cycles: list[_Cycle] = []
        self._drops: list[_Mark] = []
        self.outages = Outages()
        self._became_idle: dict[tuple[str, float], int] = {}
        self._uncounted: set[tuple[str, float]] = set()
        """Those of the above that nobody saw until the next of `_counts`."""
        self._counts: list[_Mark] = []
        self._verdicts: defaultdict[str, list[tuple[_Mark, Wait | None]]] = defaultdict(list)
        self._requests: defaultdict[str, list[tuple[float, _Request]]] = defaultdict(list)
        """By job, the autocluster that it was in from each time on."""
        self._rejections: defaultdict[_Request, list[tuple[float, Wait]]] = defaultdict(list)
        self._last_rejection: dict[_Request, tuple[float, Rejection]] = {}
        self._limit_use = LimitUse(playback)
        self._starts: dict[tuple[str, float], _Start] = {}
        self._began: dict[JobId, float] = {}
        self._executed: dict[tuple[str, float], float] = {}
        """By a job and the end of its start's delay, when that began."""
        self._freed: dict[str, float] = {}
        self._last_relief = 0.0
        self._claims: dict[str, tuple[float, float, float]] = {}
        self._vacated: dict[str, float] = {}
        self._running: dict[str, list[str]] = {}
        self._put_off = False
        self._asked = math.inf
        for order, (time, daemon, event) in enumerate(playback.story):
            if isinstance(event, records.SlotChanged):
                if event.state == "Owner":
                    self._last_relief = round(time - EPOCH, 6)
                    self._freed[parent_slot(event.slot) or event.slot] = self._last_relief
            else:
                mark = _Mark(order, round(time - EPOCH, 6))
                if daemon == SCHEDD:  # If it was off, it has been switched on again.
                    self.outages.end(mark.at, SCHEDD)
                if not (self._follow_job(event, mark) or self._follow_run(event, mark)):
                    self._follow_negotiator(event, daemon, mark)

    def _follow_job(self, event: records.DaemonEvent, mark: _Mark) -> bool:
        """Say whether the event was about a job."""
        match event:
            case records.StatusChanged() if event.status is not JobStatus.IDLE:
                pass
            case records.Submitted() | records.StatusChanged():
                for job in event.jobs:
                    self._became_idle[format_id(job), mark.at] = mark.order
            case records.Autoclustered():
                request = event.submitter, event.autocluster
                for job in event.jobs:
                    self._requests[format_id(job)].append((mark.at, request))
            case records.Uncounted():
                self._uncounted.update((format_id(job), mark.at) for job in event.jobs)
            case records.Counted():
                self._counts.append(mark)
            case records.GangWaits():
                self._add_verdict(event, mark)
            case records.Edited():
                self._last_relief = mark.at
            case _:
                return False
        return True

    def _follow_run(self, event: records.DaemonEvent, mark: _Mark) -> bool:
        """Say whether the event was about a claim or a run."""
        match event:
            case records.Claimed():
                freed = self._freed.get(parent_slot(event.slot) or event.slot, 0)
                self._claims[event.slot] = mark.at, freed, self._last_relief
            case records.RunBegan():
                self._began[event.job] = mark.at
                slots = self._running[format_id(event.job)] = list(event.slots)
                if not slots:  # It runs beside the schedd.
                    return True
                vacated = max([self._vacated.get(slot, 0) for slot in slots])
                last_claim = max([self._claims[slot] for slot in slots])
                self._starts[format_id(event.job), mark.at] = _Start(*last_claim, vacated)
            case records.Executing():
                began = self._began[event.jobs[0]]
                self._executed.update({(format_id(job), mark.at): began for job in event.jobs})
            case records.RunEnded():
                # A run ends twice if the schedd died before it could save the first ending.
                left = self._running.pop(format_id(event.job), [])
                self._vacated.update(dict.fromkeys(left, mark.at))
            case _:
                return False
        return True

    def _add_verdict(self, event: records.GangWaits, mark: _Mark) -> None:
        cause = self._diagnoses.get(mark.order)
        wait = wait_for(cause) if cause else BY_VERDICT.get(event.verdict)
        self._verdicts[format_id(event.job)].append((mark, wait))

    def _follow_negotiator(self, event: records.DaemonEvent, daemon: str, mark: _Mark) -> None:
        match event:
            case records.RescheduleSent():
                self._asked = min(self._asked, mark.at)
            case records.RescheduleReceived():
                self._put_off |= event.cycle_in > 0
            case records.RescheduleDropped():
                self._drops.append(mark)
            case records.CycleEnded():
                self._add_cycle(event, mark)
            case records.Rejected(request, rejection):
                wait = wait_for(self._diagnoses.get(mark.order, rejection.cause))
                leader = self._sizes[format_id(id_of(request.job))].leader
                key = leader or (request.submitter, request.autocluster)
                self._add_rejection(key, rejection, wait, mark.at)
            case records.Died(name):
                self._went_down(name, mark)
            case records.Stopping():
                self._went_down(daemon, mark)
            case records.Restarted(name) if name != NEGOTIATOR:
                self.outages.end(mark.at, name)

    def _went_down(self, daemon: str, mark: _Mark) -> None:
        self.outages.begin(mark.at, daemon)
        if daemon == SCHEDD:  # Its successor counts as it starts.
            self._counts.append(mark)

    def _add_rejection(self, key: _Request, rejection: Rejection, wait: Wait, at: float) -> None:
        """Since the last cycle, a concurrency limit is blamed only as far as it stayed full."""
        given = self._rejections[key]
        if given and given[-1][1] is Wait.CONCURRENCY_LIMIT:
            since, earlier = self._last_rejection[key]
            if (unused := self._limit_use.unused_time(earlier, since, at)) > _SLACK:
                given.append((round(at - unused, 6), self._wait_for_coming_cycle()))
        self._last_rejection[key] = at, rejection
        if not given or given[-1][1] is not wait:
            given.append((at, wait))

    def _wait_for_coming_cycle(self) -> Wait:
        return Wait.CYCLE_DELAY if self._put_off else Wait.PERIODIC_CYCLE

    def _add_cycle(self, event: records.CycleEnded, mark: _Mark) -> None:
        asked = Wait.CYCLE_DELAY if self._put_off else Wait.SCHEDD_COUNT
        wait = asked if event.rescheduled else Wait.PERIODIC_CYCLE
        self._cycles.append(_Cycle(*mark, wait, self._asked))
        self._put_off, self._asked = False, math.inf
        self.outages.end(mark.at, NEGOTIATOR, COLLECTOR)

    def pieces(self, job: str, leader: str | None, span: JobSpan) -> Iterator[_Piece]:
        placed = self._executed.get((job, span.end), span.end)
        for wait, until in self._until_placed(
            job, leader, JobSpan(span.start, placed, span.status)
        ):
            yield wait, min(until, placed)
        yield Wait.STARTING, span.end

    def _until_placed(self, job: str, leader: str | None, span: JobSpan) -> Iterator[_Piece]:
        since = _Mark(self._became_idle[job, span.start], span.start)
        if not self._sizes[job].cpus and leader is None and job not in self._requests:
            yield Wait.NEEDS_NO_SLOT, span.end
            return
        if (job, span.start) in self._uncounted:
            later = bisect_right(self._counts, since)
            since = self._counts[later] if later < len(self._counts) else _Mark(_END, span.end)
            yield Wait.UNCOUNTED, since.at
        if leader is None:
            start = self._starts.get((job, span.end))
            if start and span.start > start.vacated > start.claimed:  # keep_claim_idle kept it.
                yield Wait.SCHEDD_COUNT, span.end
                return
            yield from self._asking(self._reasons(job, span), since, since, start)
            yield Wait.MESSAGES, span.end
            return
        verdicts = [
            (mark, wait)
            for mark, wait in self._verdicts.get(job) or self._verdicts.get(leader, [])
            if mark.order > since.order and mark.at < span.end
        ]
        ends = [*(mark.at for mark, _ in verdicts), span.end]
        is_behind = verdicts and verdicts[0][1] is Wait.EARLIER_GANGS
        yield Wait.EARLIER_GANGS if is_behind else Wait.GANG_PASS, ends[0]
        for (mark, wait), end in zip(verdicts, ends[1:], strict=True):
            if wait is None:
                reasons, start = self._rejections.get(leader, []), self._starts.get((leader, end))
                for asking, until in self._asking(reasons, since, mark, start):
                    yield asking, min(until, end)
            yield wait or Wait.GANG_PASS, end

    def _reasons(self, job: str, span: JobSpan) -> list[tuple[float, Wait]]:
        """Why the negotiator turned down the autoclusters that a job was in, from each time on."""
        joined = [each for each in self._requests.get(job, ()) if span.start <= each[0] < span.end]
        reasons = []
        for number, (since, request) in enumerate(joined, 1):
            until = joined[number][0] if number < len(joined) else span.end
            given = self._rejections.get(request, [])
            first = max(bisect_right(given, since, key=itemgetter(0)) - 1, 0)
            last = bisect_left(given, until, key=itemgetter(0))
            reasons += [(max(at, since), wait) for at, wait in given[first:last]]
        return reasons

    def _asking(
        self, reasons: list[tuple[float, Wait]], idle: _Mark, asked: _Mark, start: _Start | None
    ) -> Iterator[_Piece]:
        """The time in which a job wanted slots from the negotiator, until it had them all."""
        first = bisect_right(self._cycles, asked.order, key=itemgetter(0))
        first_at = self._cycles[first].at if first < len(self._cycles) else math.inf
        ready = max(start.claimed, start.vacated) if start else math.inf
        since = max(idle.order, self._cycles[first - 1].order if first else 0)
        wait = self._wait_for_cycle(first, since, idle)
        if wait is Wait.SCHEDD_COUNT:
            yield wait, min(self._cycles[first].asked, first_at, ready)
            wait = Wait.MESSAGES
        yield wait, min(first_at, ready)
        if start is None or start.vacated > start.claimed:
            yield from _turned_down(reasons, ready)
            return
        last = bisect_right(self._cycles, start.claimed, key=itemgetter(1)) - 1
        if last > first:
            before, final = self._cycles[last - 1], self._cycles[last]
            earlier = list(_turned_down(reasons, final.at))
            latest, _ = earlier.pop()
            if latest in _FOR_A_CYCLE:  # For this job, the moment of relief is known exactly.
                latest, _ = earlier.pop()
            if latest in _FOR_A_SLOT:
                obstacle_gone = max(start.freed, before.at)
            else:
                obstacle_gone = start.last_relief if start.last_relief >= before.at else final.at
            yield from earlier
            yield latest, obstacle_gone
            yield self._wait_for_cycle(last, before.order, idle), final.at
        yield Wait.MESSAGES, ready

    def _wait_for_cycle(self, index: int, since: int, idle: _Mark) -> Wait:
        """Why the cycle at `index`, which may lie past the end, came no sooner after an event."""
        if index < len(self._cycles):
            order, at, wait, _ = self._cycles[index]
        else:
            order, at, wait = _END, 0, self._wait_for_coming_cycle()
        dropped = bisect_left(self._drops, (since,)) < bisect_left(self._drops, (order,))
        if wait is not Wait.CYCLE_DELAY and dropped:
            return Wait.DROPPED_RESCHEDULE
        if wait is Wait.SCHEDD_COUNT and at > idle.at + self._longest_count:
            # It was some later job that asked for this cycle.
            return Wait.PERIODIC_CYCLE
        return wait


def _turned_down(reasons: list[tuple[float, Wait]], until: float) -> Iterator[_Piece]:
    """Each reason up to the next. With none, the job was matched to a slot that was taken."""
    wait = Wait.BUSY_SLOT
    for at, reason in reasons:
        if at >= until:
            break
        yield wait, at
        wait = reason
    yield wait, until
