"""A snapshot as the schedulers see it. What does not depend on the job is worked out once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, JobStatus, id_of
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.protocol.negotiation import SlotRequest
from minicondor.scheduling import carving, gang_slots, prospects
from minicondor.scheduling.autoclusters import submitter_of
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
from minicondor.scheduling.negotiation import CycleView, Negotiation
from minicondor.scheduling.policy import (
    DEDICATED_PREFIX,
    ScheddPolicy,
    negotiator_policy,
    schedd_policy,
)
from minicondor.scheduling.slot_table import KnownSlot, SlotTable, claims_on_offer, holder_of

from .snapshot import Snapshot

_MOST_CORES = 4096
_MOST_KINDS = 40


class Trial(NamedTuple):
    """How a job fares on some slots."""

    suited: list[Ad]
    misfits: list[Ad]
    """For each of the others, its ad, or that of the dynamic slot which would not match."""
    false_matches: list[Ad]
    """The partitionable slots that the negotiator would match, and the startd then refuse."""


class SlotToCome(NamedTuple):
    """A dynamic slot that would be carved from `parent` for an idle job."""

    made_for: Ad
    parent: Candidate
    slot: Candidate


class PoolView:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.negotiator = negotiator_policy(snapshot.config)
        self.schedd = schedd_policy(snapshot.config)
        if snapshot.schedd:
            self.schedd = self.schedd.named(snapshot.schedd)
        self.matcher = Matcher(clock_stopped=True)
        self.slots = [Candidate(slot) for slot in snapshot.slots]
        self.idle = list(filter(_waits_for_a_slot, snapshot.jobs))
        self.idle_elsewhere = [
            (other.daemon, job)
            for other in snapshot.other_schedds
            for job in filter(_waits_for_a_slot, other.idle)
        ]
        self._passes: dict[str, dict[JobId, Decision]] = {}
        self._to_come: dict[object, list[SlotToCome]] = {}
        self._freed: dict[str, tuple[Candidate, list[Ad]]] = {}

    @cached_property
    def by_name(self) -> dict[str, Ad]:
        return {slot.string("Name"): slot for slot in self.snapshot.slots}

    @cached_property
    def parts(self) -> dict[str, list[Ad]]:
        """The dynamic slots, by the name of their partitionable slot."""
        parts = defaultdict(list)
        for slot in filter(carving.is_dynamic, self.snapshot.slots):
            parts[carving.parent_name(slot)].append(slot)
        return parts

    @cached_property
    def clusters(self) -> dict[int, list[Ad]]:
        """The snapshot's jobs, by cluster and in order."""
        clusters = defaultdict(list)
        for job in sorted(self.snapshot.jobs, key=id_of):
            clusters[id_of(job)[0]].append(job)
        return clusters

    @cached_property
    def emptied(self) -> list[Candidate]:
        return list(prospects.emptied(self.slots))

    def misfit(self, job: Candidate, slot: Candidate) -> Ad | None:
        return prospects.misfit(self.matcher, job, slot)

    def try_on(self, job: Candidate, slots: Iterable[Candidate]) -> Trial:
        trial = Trial([], [], [])
        for slot in slots:
            if (misfit := self.misfit(job, slot)) is None:
                trial.suited.append(slot.ad)
                continue
            trial.misfits.append(misfit)
            if misfit is not slot.ad:
                trial.false_matches.append(slot.ad)
        return trial

    def slots_watch_each_other(self) -> bool:
        """Whether a match so far has read another slot's attribute, such as Slot1_State."""
        return any(re.match(r"(slot|vm)\d+_", name) for name in self.matcher.slot_attributes)

    # What a negotiation cycle sees

    @cached_property
    def cycle_view(self) -> CycleView:
        """What the next cycle will see, less the requests, which `NextCycle` adds."""
        snapshot, table = self.snapshot, SlotTable()
        for name, ad in self.by_name.items():
            table.put(name, _as_offered(ad))
        accounts = {ad.string("Name"): _account(ad, snapshot.now) for ad in snapshot.accounts}
        submitters = sorted(set(map(self.submitter, self.idle)))
        running = {o.daemon: (o.plans.running, o.max_jobs_running) for o in snapshot.other_schedds}
        if snapshot.knows_pool:
            running[snapshot.daemon] = snapshot.running, self.schedd.max_jobs_running
        holders = [name for name in table.usage.held if not name.startswith(DEDICATED_PREFIX)]
        return CycleView(
            snapshot.now, table, accounts, submitters, running=running, bystanders=holders
        )

    @cached_property
    def negotiation(self) -> Negotiation:
        """The next cycle, as it would begin."""
        return Negotiation(self.negotiator, self.cycle_view, self.matcher)

    def as_matched(self, job: Ad) -> Ad:
        """The job with what the negotiator adds to it."""
        return self.negotiation.as_matched(self.submitter(job), job)

    def request(self, job: Ad) -> SlotRequest:
        return SlotRequest(self.snapshot.daemon, self.submitter(job), job, 1)

    def takers(self, job: Ad) -> list[KnownSlot]:
        """The offers that a cycle could give this job now, if no other job wanted them."""
        candidate, submitter, offers = Candidate(job), self.submitter(job), self.negotiation.offers
        joined = [choice.offer for choice in self.negotiation.joined_choices(submitter, candidate)]
        return joined + [
            offer
            for offer, fit in zip(offers, self.matcher.fit_each(candidate, offers), strict=True)
            if fit
            and not (fit.takes and self.misfit(candidate, offer))
            and self.negotiation.cost(submitter, job, offer, fit)
        ]

    def submitter(self, job: Ad) -> str:
        return self.scheduler(job) if is_gang(job) else submitter_of(job)

    def deciding_attributes(self) -> tuple[str, ...]:
        """Jobs that agree on these match the same slots, and take as much of them."""
        requests = "requirements", "requestcpus", "requestmemory", "requestdisk"
        return *requests, *self.matcher.job_attributes

    def slots_to_come(self, submitter: str) -> list[SlotToCome]:
        """The dynamic slots that would be made for a submitter's idle jobs, if those matched.

        Of jobs and of slots that are alike, one stands for all.
        """
        names = self.deciding_attributes()
        key = submitter, names, self.matcher.slot_attributes
        if key not in self._to_come:
            divided = self.partitionable_kinds()
            own = (job for job in self.idle if divided and self.submitter(job) == submitter)
            self._to_come[key] = [
                SlotToCome(job.ad, slot, Candidate(carving.as_requested(slot.ad, job.ad)))
                for job, slot in product(_kinds(own, names), divided)
            ]
        return self._to_come[key]

    def partitionable_kinds(self) -> list[Candidate]:
        """One empty partitionable slot of each kind that matching has told apart so far."""
        divided = (slot.ad for slot in self.emptied if carving.is_partitionable(slot.ad))
        return _kinds(divided, self.matcher.slot_attributes)

    def after_one_job(self, slot: Ad) -> tuple[Candidate, list[Ad]]:
        """The most that one job's end can free in a partitionable slot, and who could use that."""
        name = slot.string("Name")
        if name not in self._freed:
            parts = self.parts.get(name, ())
            given_back = {
                resource: -max((part.integer(resource) for part in parts), default=0)
                for resource in carving.resources(slot)
            }
            freed = Candidate(carving.remainder(slot, given_back))
            takers = [job.ad for job in self._serial if self.matcher.fit(job, freed)]
            self._freed[name] = freed, takers
        return self._freed[name]

    @cached_property
    def _serial(self) -> list[Candidate]:
        jobs = [*self.idle, *(job for _, job in self.idle_elsewhere)]
        return [Candidate(job) for job in jobs if not is_gang(job)]

    # What a pass of the dedicated scheduler sees

    def scheduler(self, job: Ad) -> str:
        """The dedicated scheduler that has the job. For another pool, its Scheduler attribute."""
        return self.schedd.dedicated_scheduler if self.snapshot.schedd else job.string("Scheduler")

    def policy_of(self, scheduler: str) -> ScheddPolicy:
        return self.schedd._replace(dedicated_scheduler=scheduler)

    def procs(self, job: Ad) -> list[Ad]:
        """The procs that start together with this one."""
        if not starts_with_cluster(self.schedd, traits_of(job)):
            return [job]
        return self.clusters.get(id_of(job)[0]) or [job]

    def pass_view(self, scheduler: str) -> PassView:
        claims = [
            gang_slots.claimed(slot.ad.string("Name"), slot, tenure)
            for slot in self.slots
            if (tenure := tenure_of(slot.ad, scheduler)) is not Tenure.UNCLAIMED
        ]
        dedicated = filter(None, (gang_slots.dedicated(slot, scheduler) for slot in self.slots))
        incomplete = {
            cluster
            for cluster, procs in self.clusters.items()
            if is_gang(procs[0])
            and any(proc.integer("JobStatus") != JobStatus.IDLE for proc in procs)
        }
        waiting = list(filter(is_gang, self.idle))
        slots = self.snapshot.slots if self.schedd.goes_by_collector else ()
        foreign = [slot for slot in slots if gang_slots.is_foreign(slot, scheduler)]
        return PassView(
            waiting, incomplete, claims, {slot.key: slot for slot in dedicated}, foreign
        )

    def decisions(self, scheduler: str) -> dict[JobId, Decision]:
        """What a pass would decide now, in order. It may stop before it has seen every gang."""
        if scheduler not in self._passes:
            plan = plan_pass(self.policy_of(scheduler), self.pass_view(scheduler), self.matcher)
            self._passes[scheduler] = {decision.gang.id: decision for decision in plan.decisions}
        return self._passes[scheduler]

    def could_place(self, gang: Gang, slots: Sequence[Candidate]) -> bool:
        return prospects.could_place(self.matcher, gang, slots)


def _waits_for_a_slot(job: Ad) -> bool:
    return job.integer("JobStatus") == JobStatus.IDLE and not traits_of(job).runs_beside_schedd


def _kinds(ads: Iterable[Ad], names: Sequence[str]) -> list[Candidate]:
    """One of each set of ads that agree on these attributes."""
    distinct = {ad.signature(names): ad for ad in ads}
    return [Candidate(ad) for ad in islice(distinct.values(), _MOST_KINDS)]


def _as_offered(slot: Ad) -> KnownSlot:
    """No ad shows a slot's claim ids, so it is given as many blank ones as a startd would offer."""
    cores = min(slot.integer("Cpus"), _MOST_CORES) if carving.is_partitionable(slot) else None
    claims = claims_on_offer(slot.string("State"), contested="PreemptingUser" in slot, cores=cores)
    return KnownSlot(slot, [""] * claims)


def _account(ad: Ad, now: float) -> Account:
    """The account that `condor_userprio` shows as this ad."""
    account = Account(now, ceiling=ad.integer("Ceiling", -1), floor=ad.integer("Floor"))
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
