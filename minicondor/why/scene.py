"""A snapshot as the schedulers see it. What does not depend on the job is worked out once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, JobStatus, id_of
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.scheduling import carving, gangs, offers, prospects
from minicondor.scheduling.census import Census
from minicondor.scheduling.fair_share import BEST_PRIORITY
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.negotiation import Auction, Bid, Offer, holder_of, submitter_of
from minicondor.scheduling.placement import Decision, Gang, place
from minicondor.scheduling.seating import Seat, Standing

from .snapshot import Snapshot

_NOT_ON_OFFER = ("Matched", "Preempting", "Drained")


class Scene:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.config = snapshot.config
        self.matcher = Matcher(still=True)
        self.slots = [Candidate(slot) for slot in snapshot.slots]
        self.first_proc_only = self.config.boolean("DEDICATED_SCHEDULER_FIRST_PROC_ONLY")
        self.idle = [job for job in snapshot.jobs if job.integer("JobStatus") == JobStatus.IDLE]
        self._passes: dict[str, dict[JobId, Decision]] = {}

    @cached_property
    def by_name(self) -> dict[str, Ad]:
        return {slot.string("Name"): slot for slot in self.snapshot.slots}

    @cached_property
    def emptied(self) -> list[Candidate]:
        return list(prospects.emptied(self.slots))

    @cached_property
    def offers(self) -> list[Offer]:
        found = []
        for slot in self.slots:
            ad = slot.ad
            if ad.string("State") not in _NOT_ON_OFFER and "PreemptingUser" not in ad:
                claims = ad.integer("Cpus") if carving.is_partitionable(ad) else 1
                if offer := offers.offer_of(self.config, slot, [""] * min(claims, 4096)):
                    found.append(offer)
        return found

    def misfit(self, job: Candidate, slot: Candidate) -> Ad | None:
        return prospects.misfit(self.matcher, job, slot)

    def decoys(self, job: Candidate, slots: Iterable[Candidate]) -> list[Ad]:
        """Partitionable slots that the negotiator would match, and the startd then refuse."""
        return [
            slot.ad
            for slot in slots
            if (misfit := self.misfit(job, slot)) is not None and misfit is not slot.ad
        ]

    @property
    def slots_interact(self) -> bool:
        """Whether the matches tried so far read what one slot shows of another."""
        return any(re.match(r"(slot|vm)\d+_", name) for name in self.matcher.slot_attributes)

    @cached_property
    def census(self) -> Census:
        return Census.of(self.snapshot.slots)

    @cached_property
    def bids(self) -> dict[str, Bid]:
        """Everyone who holds slots or wants them, as yet with no requests."""
        usage = self.census.usage
        names = {*usage, *(offer.holder for offer in self.offers), *map(self.submitter, self.idle)}
        return {name: self.bid(name, usage.get(name, (0, 0.0))[1]) for name in sorted(names - {""})}

    def bid(self, name: str, in_use: float) -> Bid:
        account = next((ad for ad in self.snapshot.accounts if ad.string("Name") == name), Ad())
        knob = "NICE_USER_PRIO_FACTOR" if name.startswith("nice-user.") else "DEFAULT_PRIO_FACTOR"
        priority = account.number("Priority") or BEST_PRIORITY * self.config.number(knob)
        ceiling = account.number("Ceiling", -1)
        return Bid(name, priority, in_use, ceiling=ceiling if ceiling >= 0 else float("inf"))

    def bid_of(self, job: Ad) -> Bid:
        name = self.submitter(job)
        return self.bids.get(name) or self.bid(name, 0.0)

    def auction(self, bids: Sequence[Bid], matcher: Matcher) -> Auction:
        census = self.census
        everyone = {**self.bids, **{bid.submitter: bid for bid in bids}}
        rules, limits = (
            offers.rules_for(self.config, census),
            offers.limits_for(self.config, census),
        )
        return Auction(matcher, rules, limits, list(everyone.values()), self.offers)

    def takers(self, job: Ad) -> list[Offer]:
        """The offers that a cycle could give this job now, if no other job wanted them."""
        candidate = Candidate(job)
        fitting = [
            (offer, fit)
            for offer in self.offers
            if (fit := self.matcher.fit(candidate, offer.slot))
            and not (fit.takes and self.misfit(candidate, offer.slot))
        ]
        if not any(offer.holder for offer, _ in fitting):
            return [offer for offer, _ in fitting]
        bid = self.bid_of(job)
        auction = self.auction([bid], self.matcher)
        return [offer for offer, fit in fitting if auction.standing(bid, job, offer, fit)]

    def submitter(self, job: Ad) -> str:
        return self.scheduler(job) if is_gang(job) else submitter_of(job)

    def scheduler(self, job: Ad) -> str:
        schedd = self.snapshot.schedd
        return f"DedicatedScheduler@{schedd}" if schedd else job.string("Scheduler")

    @cached_property
    def _clusters(self) -> dict[int, list[Ad]]:
        clusters = defaultdict(list)
        for job in sorted(filter(is_gang, self.snapshot.jobs), key=id_of):
            clusters[id_of(job)[0]].append(job)
        return clusters

    def procs(self, job: Ad) -> list[Ad]:
        """The procs that start together with this one."""
        if not traits_of(job).procs_are_one_job or self.first_proc_only:
            return [job]
        return self._clusters.get(id_of(job)[0]) or [job]

    def survey(self, scheduler: str) -> tuple[list[Seat], list[Seat]]:
        claims = [
            Seat(slot.ad.string("Name"), slot, standing)
            for slot in self.slots
            if (standing := standing_of(slot.ad, scheduler)) is not Standing.UNCLAIMED
        ]
        return gangs.survey(claims, self.slots, scheduler)

    def decisions(self, scheduler: str) -> dict[JobId, Decision]:
        """What a pass would decide now, in order. It may stop before it has seen every gang."""
        if scheduler not in self._passes:
            waiting = [
                gangs.gang_of(procs)
                for job in sorted(filter(is_gang, self.idle), key=gangs.turn)
                if job.string("Scheduler") == scheduler
                and not (self.first_proc_only and id_of(job)[1])
                and (procs := self.procs(job))[0] is job
                and all(proc.integer("JobStatus") == JobStatus.IDLE for proc in procs)
            ]
            fifo = self.config.boolean("DEDICATED_SCHEDULER_USE_FIFO")
            seats, empty_pool = self.survey(scheduler) if waiting else ([], [])
            decided = place(self.matcher, waiting, seats, empty_pool, fifo=fifo)
            self._passes[scheduler] = {decision.gang.id: decision for decision in decided}
        return self._passes[scheduler]

    def could_seat(self, gang: Gang, slots: Sequence[Candidate]) -> bool:
        return prospects.could_seat(self.matcher, gang, slots)


def standing_of(slot: Ad, scheduler: str) -> Standing:
    if slot.string("PreemptingAccountingGroup") == scheduler:
        return Standing.LIMBO
    if holder_of(slot) != scheduler:
        return Standing.UNCLAIMED
    return Standing.IDLE if slot.string("Activity") == "Idle" else Standing.BUSY
