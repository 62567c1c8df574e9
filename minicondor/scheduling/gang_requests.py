"""What the dedicated scheduler asks of the negotiator.

Requests stand until they are met, their job is removed, or a pass that has a gang to place makes
new ones. Holding a job does not withdraw them, which is why a hold and a release can start a stuck
job in HTCondor.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from minicondor.classad import Ad, parse, quote, unparse
from minicondor.jobs.codes import JobId, id_of
from minicondor.protocol.negotiation import SlotRequest

from .carving import is_partitionable
from .causes import Verdict
from .gang_pass import GROUP, Decision
from .gang_slots import GangSlot, Tenure

_Key = tuple[object, ...]
_Pin = tuple[str, int] | None


class GangRequests:
    def __init__(self, schedd: str, scheduler: str) -> None:
        self._schedd = schedd
        self._scheduler = scheduler
        self._open: dict[_Key, SlotRequest] = {}
        self._last_made: dict[_Key, int] = {}
        self._carves_only = False
        """A dynamic slot that is won by eviction may be the wrong size, and so be given back. To
        evict again would go on for ever, so from then until a gang starts, none is asked for. Nor
        does any gang but the first ask, since its slots would be given back in the same way."""

    def open(self) -> tuple[SlotRequest, ...]:
        return tuple(request for request in self._open.values() if request.count)

    def slots(self) -> int:
        return sum(request.count for request in self._open.values())

    def renew(self, decisions: Iterable[Decision]) -> bool:
        """Replace the requests with a pass's, and say whether they differ from the last made."""
        self._open = {}
        for decision in decisions:
            if decision.verdict in (Verdict.START, Verdict.REPARTITION):
                self._carves_only = decision.verdict is Verdict.REPARTITION
            elif decision.verdict is Verdict.REQUEST and not (self._carves_only and self._open):
                for proc, slots in zip(decision.gang.procs, decision.slots, strict=True):
                    missing = (slot for slot in slots if slot.tenure is Tenure.UNCLAIMED)
                    for pin, count in Counter(_pin(decision, slot) for slot in missing).items():
                        ad = self._confined(proc.job.ad, decision, pin)
                        self._open[_key(ad)] = SlotRequest(self._schedd, self._scheduler, ad, count)
        made, self._last_made = self._last_made, {k: r.count for k, r in self._open.items()}
        return made != self._last_made

    def met(self, job: Ad) -> None:
        if request := self._open.get(_key(job)):
            self._open[_key(job)] = replace(request, count=max(request.count - 1, 0))

    def withdraw(self, job: JobId) -> None:
        self._open = {key: each for key, each in self._open.items() if id_of(each.job) != job}

    def forget_last(self) -> None:
        """Make the next requests count as changed, so that they bring a RESCHEDULE."""
        self._last_made = {}

    def _confined(self, job: Ad, decision: Decision, pin: _Pin) -> Ad:
        ours = quote(self._scheduler)
        clauses = [f"TARGET.DedicatedScheduler =?= {ours}", f"TARGET.AccountingGroup =!= {ours}"]
        if self._carves_only:
            clauses.append('(TARGET.State =?= "Unclaimed" || TARGET.DynamicSlot =!= true)')
        if decision.group is not None:
            clauses.append(f"TARGET.{GROUP} =?= {unparse(decision.group)}")
        if pin:
            clauses.append("TARGET.SlotID =?= MY.GangSlot && TARGET.Machine =?= MY.GangMachine")
        ad = job.copy()
        ad["GangMachine"], ad["GangSlot"] = pin or ("", 0)
        ad["GangRequirements"] = job.get("Requirements", False)
        ad["Requirements"] = parse(" && ".join([*clauses, "MY.GangRequirements"]))
        return ad


def _pin(decision: Decision, slot: GangSlot) -> _Pin:
    """The one slot that a node must ask for, if any. Nodes of unlike sizes may fit no other way."""
    ad = slot.candidate.ad
    if len(decision.gang.procs) > 1 and is_partitionable(ad):
        return ad.string("Machine"), ad.integer("SlotID")
    return None


def _key(job: Ad) -> _Key:
    return job.signature(("clusterid", "procid", "gangmachine", "gangslot"))
