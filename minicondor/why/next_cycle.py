"""What the next negotiation cycle will hand out, if nothing else happens first."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.universes import is_gang
from minicondor.protocol.negotiation import Match, SlotRequest
from minicondor.scheduling.autoclusters import IdleJobs, turn
from minicondor.scheduling.causes import Rejection
from minicondor.scheduling.gang_requests import GangRequests
from minicondor.scheduling.negotiation import matcher_for
from minicondor.scheduling.policy import DEDICATED_PREFIX

from . import timing
from .pool_view import PoolView

if TYPE_CHECKING:
    from minicondor.scheduling.cycle import CyclePlan

_MOST_PAIRS = 100_000
"""With more pairs of a request and a slot than this, no cycle is planned."""
_IdleJobs = dict[tuple[str, str], IdleJobs]
"""By schedd and submitter."""


class Deal(NamedTuple):
    """A cycle's plan, by job."""

    matches: dict[JobId, list[Match]]
    rejections: dict[JobId, Rejection]
    elsewhere: list[Match]
    """The matches of other schedds, whose jobs may have the same ids."""


class NextCycle:
    def __init__(self, view: PoolView) -> None:
        self._view = view
        self._snapshot = view.snapshot
        self._serial = sorted((job for job in view.idle if not is_gang(job)), key=turn)

    @cached_property
    def own_ahead(self) -> dict[JobId, int]:
        """For each idle job, how many of its submitter's are served first, if that is known."""
        if not self._snapshot.all_rivals:
            return {}
        seen: Counter[str] = Counter()
        places = {}
        for job in self._serial:
            submitter = self._view.submitter(job)
            places[id_of(job)] = seen[submitter]
            seen[submitter] += 1
        return places

    @cached_property
    def gang_requests(self) -> list[SlotRequest]:
        """The requests for slots that will stand after each dedicated scheduler's next pass."""
        view, plans = self._view, self._snapshot.plans
        found: dict[str, Sequence[SlotRequest]] = {}
        if plans:
            found[view.schedd.dedicated_scheduler] = plans.gangs.requests
        for name in sorted({view.scheduler(job) for job in view.idle if is_gang(job)}):
            if decisions := view.decisions(name):
                requests = GangRequests(self._snapshot.daemon, name)
                requests.renew(decisions.values())
                found[name] = requests.open()
        return [request for requests in found.values() for request in requests]

    @property
    def requests_stand(self) -> bool:
        """Whether the negotiator can already see `gang_requests`."""
        plans = self._snapshot.plans
        return plans is None or _counts(self.gang_requests) == _counts(plans.gangs.requests)

    @cached_property
    def deal(self) -> Deal | None:
        """Which jobs the next cycle serves. None if there are too many idle jobs to tell."""
        from minicondor.scheduling.cycle import plan_cycle

        view = self._view
        if not self._snapshot.all_rivals:
            return None
        here = self._snapshot.daemon
        jobs = [*((here, job) for job in self._serial), *view.idle_elsewhere]
        idle: _IdleJobs = {}
        for schedd, job in jobs:
            key = schedd, view.submitter(job)
            idle.setdefault(key, IdleJobs(*key)).add(id_of(job), job)
        of_gangs = [*self.gang_requests]
        for other in self._snapshot.other_schedds:
            of_gangs += other.plans.gangs.requests
        advertised = self._last_counts()
        for request in of_gangs:  # A dedicated scheduler's ad shows only the slots that it lacks.
            advertised[request.submitter] += request.count
        matcher = matcher_for(view.negotiator)
        while True:
            requests = [request for own in idle.values() for request in own.requests()]
            if len(requests) * len(view.negotiation.offers) > _MOST_PAIRS:
                return None
            cycle_view = view.cycle_view._replace(
                requests=[*of_gangs, *requests],
                bystanders=[*view.cycle_view.bystanders, *advertised],
                advertised=advertised,
            )
            plan = plan_cycle(view.negotiator, cycle_view, matcher)
            regrouped = [own.distinguish(plan.significant) for own in idle.values()]
            if len(jobs) < 2 or not any(regrouped):
                return _by_job(plan, idle, here)

    def _last_counts(self) -> Counter[str]:
        """By submitter, the serial jobs that their ads show, if no count comes before the cycle."""
        snapshot = self._snapshot
        if snapshot.plans is None or self._view.schedd.follows_queue:
            return Counter()
        due = timing.cycle_due(self._view)
        plans = {other.name: other.plans for other in snapshot.other_schedds}
        plans[snapshot.schedd] = snapshot.plans
        counting = {name for name, own in plans.items() if own.count.next_count <= due}
        ads = snapshot.submitters
        recounted = {ad.string("Name") for ad in ads if ad.string("ScheddName") in counting}
        counts: Counter[str] = Counter()
        for ad in ads:
            name, jobs = ad.string("Name"), ad.integer("IdleJobs") + ad.integer("RunningJobs")
            if jobs and name not in recounted and not name.startswith(DEDICATED_PREFIX):
                counts[name] += jobs
        return counts


def _by_job(plan: "CyclePlan", idle: _IdleJobs, schedd: str) -> Deal:
    """Hand out the matches as this schedd would. A rejection holds for its whole autocluster."""
    deal = Deal({}, {}, [])
    for match in plan.matches:
        if match.schedd != schedd:
            deal.elsewhere.append(match)
        elif is_gang(match.job):
            deal.matches.setdefault(id_of(match.job), []).append(match)
        elif job := idle[schedd, match.submitter].first_like(match.job):
            idle[schedd, match.submitter].discard(job)
            deal.matches[job] = [match]
    for request, rejection in plan.rejections:
        if request.schedd != schedd:
            continue
        if is_gang(request.job):
            deal.rejections[id_of(request.job)] = rejection
        else:
            alike = idle[schedd, request.submitter].like(request.job)
            deal.rejections.update(dict.fromkeys(alike, rejection))
    return deal


def _counts(requests: Sequence[SlotRequest]) -> Counter[JobId]:
    return Counter({id_of(request.job): request.count for request in requests})
