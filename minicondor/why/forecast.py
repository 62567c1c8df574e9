"""What the next negotiation cycle will hand out, and when it will come, if nothing else happens."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from minicondor.classad import Ad
from minicondor.durations import format_duration
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.universes import is_gang
from minicondor.protocol.negotiation import Match, SlotRequest
from minicondor.scheduling import gangs, offers
from minicondor.scheduling.gang_requests import Requests

from .answer import Remedy
from .scene import Scene

_MOST_PAIRS = 100_000


class Forecast:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._snapshot = scene.snapshot
        self._config = scene.config
        self.serial = sorted((job for job in scene.idle if not is_gang(job)), key=gangs.turn)

    @cached_property
    def own_ahead(self) -> dict[JobId, int]:
        """For each idle job, how many of its submitter's are served first, if that is known."""
        seen: Counter[str] = Counter()
        places = {}
        for job in self.serial if self._snapshot.all_rivals else ():
            submitter = self._scene.submitter(job)
            places[id_of(job)] = seen[submitter]
            seen[submitter] += 1
        return places

    @cached_property
    def gang_requests(self) -> dict[str, Sequence[SlotRequest]]:
        """By dedicated scheduler, the requests that stand after its next pass."""
        scene, plans = self._scene, self._snapshot.plans
        found: dict[str, Sequence[SlotRequest]] = {}
        if plans and plans.gangs.requests:
            found[scene.scheduler(Ad())] = plans.gangs.requests
        for name in {scene.scheduler(job) for job in scene.idle if is_gang(job)}:
            if decisions := scene.decisions(name):
                requests = Requests(name)
                requests.renew(decisions.values())
                found[name] = requests.open()
        return found

    @property
    def requests_stand(self) -> bool:
        """Whether the negotiator can already see those."""
        plans = self._snapshot.plans
        wanted = [request for each in self.gang_requests.values() for request in each]
        return plans is None or _counts(wanted) == _counts(plans.gangs.requests)

    @cached_property
    def matches(self) -> dict[JobId, list[Match]] | None:
        """What each job would get. None if there are too many to try."""
        scene = self._scene
        matcher = offers.matcher_for(self._config)
        significant: tuple[str, ...] = ()
        while self._snapshot.all_rivals:
            groups: dict[tuple[object, ...], list[Ad]] = {}
            for job in self.serial:
                key = scene.submitter(job), *job.signature(("jobprio", *significant))
                groups.setdefault(key, []).append(job)
            if len(groups) * len(scene.offers) > _MOST_PAIRS:
                break
            wanted = {name: list(requests) for name, requests in self.gang_requests.items()}
            for (name, *_), jobs in groups.items():
                wanted.setdefault(str(name), []).append(SlotRequest(jobs[0], len(jobs)))
            bids = [
                replace(scene.bids.get(name) or scene.bid(name, 0.0), requests=requests)
                for name, requests in wanted.items()
            ]
            auction = scene.auction(bids, matcher)
            awards = auction.run()
            if len(self.serial) > 1 and not set(auction.job_attributes) <= set(significant):
                significant = tuple({*significant, *auction.job_attributes})
                continue
            return self._dealt([m for award in awards.values() for m in award.matches], groups)
        return None

    def _dealt(
        self, matches: Sequence[Match], groups: dict[tuple[object, ...], list[Ad]]
    ) -> dict[JobId, list[Match]]:
        queues = {id_of(jobs[0]): iter(jobs) for jobs in groups.values()}
        room = self._config.integer("MAX_JOBS_RUNNING") - self._snapshot.running
        dealt: dict[JobId, list[Match]] = {}
        for match in matches:
            if is_gang(match.job):
                dealt.setdefault(id_of(match.job), []).append(match)
            elif room > 0 or not self._snapshot.knows_pool:
                room -= 1
                dealt[id_of(next(queues[id_of(match.job)]))] = [match]
        return dealt

    @property
    def next_pass(self) -> float | None:
        """When the dedicated scheduler next looks at its gangs."""
        if (plans := self._snapshot.plans) is None:
            return None
        count = plans.count.next_count
        delay = self._config.number("DEDICATED_SCHEDULER_PASS_DELAY")
        times = plans.gangs.next_pass, None if count is None else count + delay
        return min((time for time in times if time is not None), default=None)

    def pass_after(self, claim: float) -> float:
        """The pass that follows a claim. One that a count has already set comes sooner."""
        plans, number = self._snapshot.plans, self._config.number
        delay = number("DEDICATED_SCHEDULER_PASS_DELAY")
        passes = [claim + delay]
        if plans and plans.gangs.next_pass is not None:
            passes.append(plans.gangs.next_pass)
        if plans and (count := plans.count.next_count) is not None and count <= claim:
            passes.append(claim - (claim - count) % number("SCHEDD_INTERVAL") + delay)
        return min((time for time in passes if time > claim), default=claim)

    def cycle_after(self, ready: float | None = None, *, asks: bool = False) -> float | None:
        """The first cycle after the moment `ready`, at which the schedd perhaps `asks` for one."""
        snapshot, number = self._snapshot, self._config.number
        plans, negotiator = snapshot.plans, snapshot.negotiator
        if plans is None or negotiator is None:
            return None
        due = max(negotiator.number("NextNegotiationCycleTime"), snapshot.now)
        earliest = negotiator.number("EarliestNegotiationCycleTime")
        quiet_until = plans.count.earliest_reschedule
        events = [] if ready is None else [(ready, True, asks)]
        if plans.count.reschedule_after_count and plans.count.next_count is not None:
            events.append((plans.count.next_count, False, True))
        is_ready = ready is None
        rest = max(number("NEGOTIATOR_MIN_INTERVAL"), number("NEGOTIATOR_CYCLE_DELAY"))
        for time, readies, reschedules in sorted(events):
            if due <= time:
                if is_ready:
                    break
                period = max(number("NEGOTIATOR_INTERVAL"), rest)
                last = due + (time - due) // period * period
                earliest, due = last + rest, last + period
                if self.serial or plans.gangs.requests:
                    quiet_until = 0
            is_ready |= readies
            if reschedules and time >= quiet_until:
                quiet_until = time + number("SCHEDD_MIN_RESCHEDULE_GAP")
                due = max(earliest, time)
        return due

    @property
    def _last_cycle(self) -> float:
        return (self._snapshot.negotiator or Ad()).number("LastNegotiationCycleTime0")

    @property
    def remedy(self) -> Remedy:
        """For a job that waits for a cycle: a RESCHEDULE, if that would bring one sooner."""
        snapshot, number, last = self._snapshot, self._config.number, self._last_cycle
        rest = max(number("NEGOTIATOR_MIN_INTERVAL"), number("NEGOTIATOR_CYCLE_DELAY"))
        due = self.cycle_after() or last + number("NEGOTIATOR_INTERVAL")
        quiet = snapshot.plans.count.earliest_reschedule if snapshot.plans else 0
        if last and max(last + rest, quiet, snapshot.now) + 1 >= due > snapshot.now:
            return Remedy("Wait: condor_reschedule would bring the cycle no sooner.")
        pause = math.ceil(quiet - snapshot.now)
        when = f" in {format_duration(pause)}, once the schedd will pass it on" if pause > 0 else ""
        return Remedy(f"Wait, or ask for a cycle with condor_reschedule{when}.")

    def timing(self, since: float) -> list[str]:
        """Sentences on the negotiator's rhythm, for a job that has been idle from `since`."""
        snapshot, number = self._snapshot, self._config.number
        interval, delay = number("NEGOTIATOR_INTERVAL"), number("NEGOTIATOR_CYCLE_DELAY")
        last = self._last_cycle
        if snapshot.knows_pool:
            rest = f", and none within {delay:g} s of the last (NEGOTIATOR_CYCLE_DELAY)"
            lines = [
                f"The negotiator runs a cycle every {interval:g} s (NEGOTIATOR_INTERVAL)"
                f"{rest if delay else ''}."
            ]
        else:
            lines = [
                "The negotiator runs a cycle every NEGOTIATOR_INTERVAL (by default 60 s, and 300 s "
                "in old releases), and sooner only if a RESCHEDULE from the schedd reaches it."
            ]
        if last:
            lines.append(f"The last began {self._time_since(last)} ago.")
        if since and not snapshot.schedd and snapshot.now - since > 2 * max(interval, delay):
            lines.append(
                f"It has been idle for {self._time_since(since)}. If the slots were free all that "
                "time, suspect what was not seen, such as a limit or a group's quota."
            )
        dropped = snapshot.plans and snapshot.plans.count.last_dropped_reschedule
        if dropped and dropped >= max(since, last):
            lines.append(
                f"The schedd dropped its RESCHEDULE {self._time_since(dropped)} ago: "
                f"it had sent one less than {number('SCHEDD_MIN_RESCHEDULE_GAP'):g} s before "
                "(SCHEDD_MIN_RESCHEDULE_GAP), and had not been negotiated with since."
            )
        return lines

    def _time_since(self, moment: float) -> str:
        return format_duration(round(max(self._snapshot.now - moment, 0)))

    def wait_until(self, moment: float | None) -> float | None:
        return None if moment is None else round(max(moment - self._snapshot.now, 0), 3)


def _counts(requests: Sequence[SlotRequest]) -> Counter[JobId]:
    return Counter({id_of(request.job): request.count for request in requests})
