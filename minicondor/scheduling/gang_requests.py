"""What the dedicated scheduler asks of the negotiator.

Requests stand until they are met, or until a pass that has a gang to place makes new ones. Holding
a job does not withdraw them, which is why a hold and a release can start a stuck job in HTCondor.
"""

from collections.abc import Iterable
from dataclasses import replace

from minicondor.classad import Ad, parse, quote, unparse
from minicondor.jobs.codes import JobId
from minicondor.protocol.negotiation import SlotRequest

from .placement import GROUP, Decision, Verdict
from .seating import Standing


class Requests:
    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._open: dict[JobId, SlotRequest] = {}
        self._last_made: dict[JobId, int] = {}

    def open(self) -> tuple[SlotRequest, ...]:
        return tuple(request for request in self._open.values() if request.count)

    def slots(self) -> int:
        return sum(request.count for request in self._open.values())

    def renew(self, decisions: Iterable[Decision]) -> bool:
        """Say whether the new requests differ from the last ones made."""
        self._open = {}
        for decision in decisions:
            if decision.verdict is Verdict.REQUEST:
                for part, seats in zip(decision.gang.parts, decision.seats, strict=True):
                    if missing := sum(seat.standing is Standing.UNCLAIMED for seat in seats):
                        ad = self._confined(part.job.ad, decision)
                        self._open[_id(ad)] = SlotRequest(ad, missing)
        made, self._last_made = self._last_made, {k: r.count for k, r in self._open.items()}
        return made != self._last_made

    def met(self, job: Ad) -> None:
        if request := self._open.get(_id(job)):
            self._open[_id(job)] = replace(request, count=max(request.count - 1, 0))

    def unmet(self) -> None:
        """A claim has failed, so to ask for the same again is news."""
        self._last_made = {}

    def _confined(self, job: Ad, decision: Decision) -> Ad:
        ours = quote(self._scheduler)
        clauses = [f"TARGET.DedicatedScheduler =?= {ours}", f"TARGET.AccountingGroup =!= {ours}"]
        if decision.group is not None:
            clauses.append(f"TARGET.{GROUP} =?= {unparse(decision.group)}")
        ad = job.copy()
        ad["GangRequirements"] = job.get("Requirements", False)
        ad["Requirements"] = parse(" && ".join([*clauses, "MY.GangRequirements"]))
        return ad


def _id(job: Ad) -> JobId:
    return job.integer("ClusterId"), job.integer("ProcId")
