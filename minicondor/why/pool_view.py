"""A snapshot as the schedulers see it. What does not depend on the job is worked out once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, JobStatus, id_of
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.protocol.message import SCHEDD
from minicondor.protocol.negotiation import SlotRequest
from minicondor.scheduling import carving, gang_slots, prospects
from minicondor.scheduling.autoclusters import submitter_of
from minicondor.scheduling.cycle import CycleView, Negotiation
from minicondor.scheduling.fair_share import Account
from minicondor.scheduling.gang_pass import (
    Decision,
    Gang,
    PassView,
    plan_pass,
    starts_with_cluster,
)
from minicondor.scheduling.gang_slots import Tenure
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.policy import ScheddPolicy, negotiator_policy, schedd_policy
from minicondor.scheduling.slot_table import KnownSlot, SlotTable, claims_on_offer, holder_of

from .snapshot import Snapshot

_MOST_CORES = 4096


class PoolView:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.negotiator = negotiator_policy(snapshot.config)
        self.schedd = schedd_policy(snapshot.config)
        if snapshot.schedd:
            self.schedd = self.schedd.named(snapshot.schedd)
        self.matcher = Matcher(clock_stopped=True)
        self.slots = [Candidate(slot) for slot in snapshot.slots]
        self.idle = [job for job in snapshot.jobs if job.integer("JobStatus") == JobStatus.IDLE]
        self._passes: dict[str, dict[JobId, Decision]] = {}

    @cached_property
    def by_name(self) -> dict[str, Ad]:
        return {slot.string("Name"): slot for slot in self.snapshot.slots}

    @cached_property
    def emptied(self) -> list[Candidate]:
        return list(prospects.emptied(self.slots))

    def misfit(self, job: Candidate, slot: Candidate) -> Ad | None:
        return prospects.misfit(self.matcher, job, slot)

    def false_matches(self, job: Candidate, slots: Iterable[Candidate]) -> list[Ad]:
        """Partitionable slots that the negotiator would match, and the startd then refuse."""
        return [
            slot.ad
            for slot in slots
            if (misfit := self.misfit(job, slot)) is not None and misfit is not slot.ad
        ]

    # What a negotiation cycle sees

    @cached_property
    def cycle_view(self) -> CycleView:
        """As yet with no requests."""
        snapshot, table = self.snapshot, SlotTable()
        for name, ad in self.by_name.items():
            table.put(name, _as_offered(ad))
        accounts = {ad.string("Name"): _account(ad, snapshot.now) for ad in snapshot.accounts}
        submitters = sorted(set(map(self.submitter, self.idle)))
        limit = snapshot.running, self.schedd.max_jobs_running
        running = {SCHEDD: limit} if snapshot.knows_pool else {}
        return CycleView(snapshot.now, table, accounts, submitters, running=running)

    @cached_property
    def negotiation(self) -> Negotiation:
        """The next cycle, as it would begin."""
        return Negotiation(self.negotiator, self.cycle_view, self.matcher)

    def request(self, job: Ad) -> SlotRequest:
        return SlotRequest(SCHEDD, self.submitter(job), job, 1)

    def takers(self, job: Ad) -> list[KnownSlot]:
        """The offers that a cycle could give this job now, if no other job wanted them."""
        candidate, submitter, offers = Candidate(job), self.submitter(job), self.negotiation.offers
        return [
            offer
            for offer, fit in zip(offers, self.matcher.fit_each(candidate, offers), strict=True)
            if fit
            and not (fit.takes and self.misfit(candidate, offer))
            and self.negotiation.cost(submitter, job, offer, fit)
        ]

    def submitter(self, job: Ad) -> str:
        return self.scheduler(job) if is_gang(job) else submitter_of(job)

    @cached_property
    def idle_by_submitter(self) -> dict[str, list[Ad]]:
        jobs = defaultdict(list)
        for job in self.idle:
            jobs[self.submitter(job)].append(job)
        return jobs

    # What a pass of the dedicated scheduler sees

    def scheduler(self, job: Ad) -> str:
        """The dedicated scheduler that has the job. In another pool, the job's word is taken."""
        return self.schedd.dedicated_scheduler if self.snapshot.schedd else job.string("Scheduler")

    def policy_of(self, scheduler: str) -> ScheddPolicy:
        return self.schedd._replace(dedicated_scheduler=scheduler)

    @cached_property
    def _clusters(self) -> dict[int, list[Ad]]:
        clusters = defaultdict(list)
        for job in sorted(filter(is_gang, self.snapshot.jobs), key=id_of):
            clusters[id_of(job)[0]].append(job)
        return clusters

    def procs(self, job: Ad) -> list[Ad]:
        """The procs that start together with this one."""
        if not starts_with_cluster(self.schedd, traits_of(job)):
            return [job]
        return self._clusters.get(id_of(job)[0]) or [job]

    def pass_view(self, scheduler: str) -> PassView:
        claims = [
            gang_slots.claimed(slot.ad.string("Name"), slot, tenure)
            for slot in self.slots
            if (tenure := tenure_of(slot.ad, scheduler)) is not Tenure.UNCLAIMED
        ]
        dedicated = filter(None, (gang_slots.dedicated(slot, scheduler) for slot in self.slots))
        incomplete = {
            cluster
            for cluster, procs in self._clusters.items()
            if any(proc.integer("JobStatus") != JobStatus.IDLE for proc in procs)
        }
        waiting = list(filter(is_gang, self.idle))
        return PassView(waiting, incomplete, claims, {slot.key: slot for slot in dedicated})

    def decisions(self, scheduler: str) -> dict[JobId, Decision]:
        """What a pass would decide now, in order. It may stop before it has seen every gang."""
        if scheduler not in self._passes:
            plan = plan_pass(self.policy_of(scheduler), self.pass_view(scheduler), self.matcher)
            self._passes[scheduler] = {decision.gang.id: decision for decision in plan.decisions}
        return self._passes[scheduler]

    def could_place(self, gang: Gang, slots: Sequence[Candidate]) -> bool:
        return prospects.could_place(self.matcher, gang, slots)


def _as_offered(slot: Ad) -> KnownSlot:
    """No ad shows a slot's claim ids, so it is given as many blank ones as a startd would offer."""
    cores = min(slot.integer("Cpus"), _MOST_CORES) if carving.is_partitionable(slot) else None
    claims = claims_on_offer(slot.string("State"), contested="PreemptingUser" in slot, cores=cores)
    return KnownSlot(slot, [""] * claims)


def _account(ad: Ad, now: float) -> Account:
    """The account that `condor_userprio` shows as this ad."""
    account = Account(now, ceiling=ad.integer("Ceiling", -1))
    factor = ad.number("PriorityFactor") or 1
    if priority := ad.number("Priority"):
        return account._replace(priority=priority / factor, factor=factor)
    return account


def tenure_of(slot: Ad, scheduler: str) -> Tenure:
    """What a slot is to a dedicated scheduler, by its ad."""
    if slot.string("PreemptingAccountingGroup") == scheduler:
        return Tenure.LIMBO
    if holder_of(slot) != scheduler:
        return Tenure.UNCLAIMED
    return Tenure.IDLE if slot.string("Activity") == "Idle" else Tenure.BUSY
