"""When the dedicated scheduler makes a pass, and carrying out what the pass decides.

A pass comes DEDICATED_SCHEDULER_PASS_DELAY after the schedd counts an idle gang or a claim is won,
and DEDICATED_SCHEDULER_EXIT_DELAY after a gang exits.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from minicondor.config import Config
from minicondor.jobs.codes import JobId, format_id
from minicondor.protocol.message import Unreachable
from minicondor.protocol.negotiation import GetRequests, Grant, Match, SlotRequest
from minicondor.protocol.plans import GangPlans
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.gang_requests import Requests
from minicondor.scheduling.gangs import empty_seat, gang_of, present_seats, turn
from minicondor.scheduling.matching import Matcher
from minicondor.scheduling.placement import Decision, Gang, Verdict, place
from minicondor.scheduling.seating import Seat

from ..identity import dedicated_name
from ..schedd.announcer import Announcer
from ..schedd.claims import Claim, Claimer
from ..schedd.queue import Job, JobQueue
from ..schedd.run_record import RunRecord, Seats
from ..schedd.runs import Runs
from ..slot_mirror import SlotMirror
from .holdings import Holdings


class DedicatedScheduler:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        queue: JobQueue,
        announcer: Announcer,
        claimer: Claimer,
        runs: Runs,
    ) -> None:
        self.name = dedicated_name(config)
        self._runtime = runtime
        self._queue = queue
        self._announcer = announcer
        self._claimer = claimer
        self._runs = runs
        self._config = config
        self._first_proc_only = config.boolean("DEDICATED_SCHEDULER_FIRST_PROC_ONLY")
        self._holdings = Holdings(runtime, config, claimer)
        self._requests = Requests(self.name)
        self._mirror = SlotMirror(runtime)
        self._empty_pool: dict[str, Seat] = {}
        self._matcher = Matcher()
        self._idle: dict[JobId, Job] = {}
        self._said: dict[JobId, str] = {}
        self._next_pass = Alarm(runtime, lambda: runtime.spawn(self._pass()))
        self._passing = asyncio.Lock()

    def jobs_changed(self, jobs: Sequence[Job]) -> None:
        left = set()
        for job in jobs:
            if job.is_gang and job.is_waiting:
                self._idle[job.id] = job
            elif self._idle.pop(job.id, None):
                self._said.pop(job.id, None)
                if job.run is None:
                    left.add(job.id)
        if left:
            self._holdings.forget(left)
            self.consider()

    def consider(self) -> None:
        if self._idle:
            self._next_pass.within(self._config.number("DEDICATED_SCHEDULER_PASS_DELAY"))

    def offer_idle_claims(self) -> None:
        """A pool that hurries to fill a freed slot does not leave a claim idle until a count."""
        if self._config.boolean("SCHEDD_RESCHEDULE_ON_FREED_SLOT") and self._holdings.any_idle():
            self.consider()

    def requests(self, _: GetRequests) -> tuple[SlotRequest, ...]:
        return self._requests.open()

    def plans(self) -> GangPlans:
        return GangPlans(self._next_pass.due, self._requests.open(), self._holdings.releases())

    def grant(self, grant: Grant) -> None:
        for match in grant.matches:
            self._requests.met(match.job)
            claim = Claim(match.claim_id, match.slot, self.name, self._runtime.now())
            self._holdings.add(claim)
            self._runtime.spawn(self._claim(claim, match))
        self._announcer.gang_demand(self._requests.slots(), news=False)

    async def _claim(self, claim: Claim, match: Match) -> None:
        if await self._claimer.request(claim, match.job, self._lost):
            self._next_pass.within(self._config.number("DEDICATED_SCHEDULER_PASS_DELAY"))
        else:
            self._requests.unmet()
        self._holdings.rest(claim)

    def _lost(self, claim: Claim) -> None:
        self._holdings.drop(claim)
        self._requests.unmet()

    async def _pass(self) -> None:
        async with self._passing:
            if self._idle:
                # The claims in hand can be used even while the collector is away.
                with suppress(Unreachable):
                    await self._look_at_slots()
            self._carry_out(self._decide())

    async def _look_at_slots(self) -> None:
        for name, _, known in await self._mirror.refresh():
            if known and (seat := empty_seat(known.candidate, self.name)):
                self._empty_pool[name] = seat
            else:
                self._empty_pool.pop(name, None)

    def _decide(self) -> list[Decision]:
        if not self._idle:
            return []
        empty_pool = list(filter(None, map(self._empty_pool.get, self._mirror.slots)))
        seats = present_seats(self._holdings.seats(), empty_pool)
        fifo = self._config.boolean("DEDICATED_SCHEDULER_USE_FIFO")
        return list(place(self._matcher, self._gangs(), seats, empty_pool, fifo=fifo))

    def _gangs(self) -> Iterator[Gang]:
        for job in sorted(self._idle.values(), key=lambda job: turn(job.ad)):
            procs = self._queue.gang(job)
            if self._first_proc_only and job.id[1]:
                reason = "only proc 0 of a cluster is looked at"
                self._say(job.id, "skipped", f"{reason} (DEDICATED_SCHEDULER_FIRST_PROC_ONLY)")
            elif job.ad.string("Scheduler") != self.name:
                self._say(job.id, "skipped", "its Scheduler attribute names another scheduler")
            elif job is procs[0] and all(proc.is_waiting for proc in procs):
                yield gang_of([proc.ad for proc in procs])

    def _carry_out(self, decisions: list[Decision]) -> None:
        wanted: dict[str, JobId] = {}
        for decision in decisions:
            gang = decision.gang.id
            if decision.verdict is Verdict.START:
                self._start(decision)
            else:
                self._say(gang, "waiting", decision.verdict.value)
                wanted.update((seat.key, gang) for seats in decision.seats for seat in seats)
        self._holdings.keep(wanted)
        if decisions:
            news = self._requests.renew(decisions)
            self._announcer.gang_demand(self._requests.slots(), news=news)
        if any(decision.verdict is Verdict.REPARTITION for decision in decisions):
            self._repartition()

    def _start(self, decision: Decision) -> None:
        procs = self._queue.gang(self._idle[decision.gang.id])
        seats = [
            (job, self._holdings.use(seat.key))
            for job, own in zip(procs, decision.seats, strict=True)
            for seat in own
        ]
        self._runs.start(seats, lambda: self._ended(seats))

    def resume(self, record: RunRecord) -> None:
        for _, claim in record.seats:
            self._holdings.add(claim)
            self._holdings.use(claim.id)
            self._claimer.watch(claim, self._lost)
        self._runs.follow(record, lambda: self._ended(record.seats))

    def _ended(self, seats: Seats) -> None:
        for _, claim in seats:
            self._holdings.rest(claim)
        self._next_pass.within(self._config.number("DEDICATED_SCHEDULER_EXIT_DELAY"))

    def _repartition(self) -> None:
        async def release(claims: list[Claim]) -> None:
            reason = Verdict.REPARTITION.value
            await asyncio.gather(*(self._claimer.release(claim, reason) for claim in claims))
            self.consider()

        if spare := self._holdings.spare_dynamic_slots():
            for claim in spare:
                self._holdings.drop(claim)
            self._runtime.spawn(release(spare))

    def _say(self, job: JobId, event: str, reason: str) -> None:
        """Passes repeat, so log a job's lot only when it changes."""
        if self._said.get(job) != reason:
            self._said[job] = reason
            self._runtime.log.info(event, job=format_id(job), reason=reason)
