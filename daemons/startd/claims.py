"""The claims on one machine's slots. The startd is the arbiter: whatever the negotiator thought,
a claim id works once, and a slot takes only a job that it matches now.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.protocol import claims as messages
from minicondor.protocol.message import Refused
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Handlers, Runtime
from minicondor.scheduling.carving import dynamic_slot
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.slot_states import Phase

from ..advertiser import Advertiser
from ..identity import schedd_name
from .machine import Machine, Slot
from .starter import Starter


@dataclass(slots=True)
class _Claim:
    id: str
    slot: Slot
    occupant: Mapping[str, int | float | str]
    unwatched: Alarm
    starter: Starter | None = None
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Claims:
    def __init__(
        self, runtime: Runtime, config: Config, machine: Machine, advertiser: Advertiser
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._machine = machine
        self._advertiser = advertiser
        self._match_timeout = config.number("MATCH_TIMEOUT")
        self._client = {
            "ClientMachine": config.text("FULL_HOSTNAME"),
            "RemoteScheddName": schedd_name(config),
        }
        self._matcher = Matcher()
        self._claims: dict[str, _Claim] = {}

    def handlers(self) -> Handlers:
        return {
            messages.RequestClaim: self._request,
            messages.WatchClaim: self._watch,
            messages.ReleaseClaim: self._release,
            messages.Stage: self._stage,
            messages.Start: lambda request: self._starter(request.claim_id).start(),
            messages.AwaitEnding: lambda request: self._starter(request.claim_id).ending(),
            messages.Vacate: self._vacate,
            messages.Fence: self._fence,
            messages.LeaveFences: self._leave_fences,
        }

    async def _request(self, request: messages.RequestClaim) -> Ad:
        try:
            return self._grant(request).copy()
        except Refused as refusal:
            self._runtime.log.info("refused a claim", to=request.submitter, reason=str(refusal))
            await self._advertiser.confirm()
            raise

    def _grant(self, request: messages.RequestClaim) -> Ad:
        slot = self._machine.spend(request.claim_id)
        if slot is None:
            raise Refused("the claim id is spent")
        job = Candidate(request.job)
        fit = self._matcher.fit(job, Candidate(slot.ad))
        if fit is None:
            raise Refused(f"{slot.name} no longer matches the job")
        if fit.takes is not None:
            if not self._matcher.fit(job, Candidate(dynamic_slot(slot.ad, fit.takes))):
                raise Refused(f"the job matches {slot.name}, but not a dynamic slot of its size")
            slot = self._machine.carve(slot, fit.takes)
        occupant: dict[str, int | float | str] = {
            **self._client,
            "RemoteUser": request.job.string("User"),
            "RemoteOwner": request.job.string("User"),
            "CurrentRank": fit.slot_rank,
        }
        if request.submitter != request.job.string("User"):
            occupant["AccountingGroup"] = request.submitter
        unwatched = Alarm(self._runtime, lambda: self._end(claim, "the schedd never watched it"))
        claim = self._claims[request.claim_id] = _Claim(request.claim_id, slot, occupant, unwatched)
        unwatched.set(self._match_timeout)
        self._machine.move(slot, Phase.CLAIMED, occupant)
        return slot.ad

    async def _watch(self, request: messages.WatchClaim) -> None:
        if claim := self._claims.get(request.claim_id):
            claim.unwatched.cancel()
            try:
                await claim.over.wait()
            finally:
                self._end(claim, "the schedd is gone")

    async def _release(self, request: messages.ReleaseClaim) -> None:
        if claim := self._claims.get(request.claim_id):
            self._end(claim, "released")
            await claim.over.wait()
        else:
            self._machine.spend(request.claim_id)
        await self._advertiser.confirm()

    def _end(self, claim: _Claim, reason: str) -> None:
        if claim.over.is_set() or claim.slot.phase is Phase.VACATING or self._runtime.stopped:
            return
        claim.unwatched.cancel()
        self._runtime.log.info("claim ends", slot=claim.slot.name, reason=reason)
        if claim.starter and claim.slot.phase is Phase.BUSY:
            self._machine.move(claim.slot, Phase.VACATING, claim.occupant)
            claim.starter.vacate(keep_output=False)
        else:
            self._close(claim)

    def _close(self, claim: _Claim) -> None:
        del self._claims[claim.id]
        self._machine.free(claim.slot)
        claim.over.set()

    async def _stage(self, request: messages.Stage) -> str | None:
        claim, job = self._claims.get(request.claim_id), request.job
        if claim is None or claim.slot.phase is not Phase.CLAIMED:
            raise Refused("the claim is over or in use")
        slot = claim.slot
        if not slot.ad.boolean("Requirements", target=job):
            raise Refused(f"{slot.name} no longer accepts the job")
        running: dict[str, int | float | str] = {
            "JobId": f"{job.integer('ClusterId')}.{job.integer('ProcId')}",
            "GlobalJobId": job.string("GlobalJobId"),
            "JobUniverse": job.integer("JobUniverse"),
            "JobStart": int(self._runtime.now()),
        }
        self._machine.move(slot, Phase.BUSY, {**claim.occupant, **running})
        claim.starter = Starter(
            self._runtime, self._config, slot.ad.copy(), request, lambda: self._job_gone(claim)
        )
        return await claim.starter.staged()

    def _job_gone(self, claim: _Claim) -> None:
        if claim.slot.phase is Phase.VACATING:
            self._close(claim)
        else:
            self._machine.move(claim.slot, Phase.CLAIMED, claim.occupant)

    def _vacate(self, request: messages.Vacate) -> None:
        self._starter(request.claim_id).vacate(keep_output=request.keep_output)

    async def _fence(self, request: messages.Fence) -> dict[str, str]:
        return await self._starter(request.claim_id).fences.enter(request.values)

    def _leave_fences(self, request: messages.LeaveFences) -> None:
        self._starter(request.claim_id).fences.leave(request.rank)

    def _starter(self, claim_id: str) -> Starter:
        claim = self._claims.get(claim_id)
        if claim is None or claim.starter is None:
            raise Refused("the claim is over or has no job")
        return claim.starter
