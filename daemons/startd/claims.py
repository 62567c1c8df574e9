"""Granting claims, and routing requests to them. The startd is the arbiter: whatever the
negotiator thought, a claim id works once, and a slot takes only a job that it matches now.
"""

import asyncio

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.endings import Ending
from minicondor.protocol import claims as messages
from minicondor.protocol import inside
from minicondor.protocol.message import Refused
from minicondor.runtime.interface import Handlers, Runtime
from minicondor.scheduling.carving import dynamic_slot
from minicondor.scheduling.matching import Candidate, Matcher

from ..advertiser import Advertiser
from .claim import Claim
from .machine import Machine, Slot
from .starter import Starter


class Claims:
    def __init__(
        self, runtime: Runtime, config: Config, machine: Machine, advertiser: Advertiser
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._machine = machine
        self._advertiser = advertiser
        self._matcher = Matcher()
        self._claims: dict[str, Claim] = {}
        self._on_slot: dict[str, Claim] = {}
        self._waiting: dict[str, tuple[Claim, asyncio.Event]] = {}
        """By claim id, each request that waits for another claim to be preempted."""

    def handlers(self) -> Handlers:
        return {
            messages.RequestClaim: self._request,
            messages.WatchClaim: self._watch,
            messages.ReleaseClaim: self._release,
            messages.Stage: lambda request: self._claim(request.claim_id).stage(request).staged(),
            messages.Start: lambda request: self._starter(request.claim_id).start(),
            messages.AwaitNews: self._news,
            messages.Pause: lambda request: self._claim(request.claim_id).pause(request.paused),
            messages.Vacate: self._vacate,
            messages.Fence: self._fence,
            messages.LeaveFences: self._leave_fences,
            inside.SetDelayed: lambda ask: self._starter(ask.claim_id).delayed.set(ask.changes),
            inside.GetDelayed: lambda ask: self._starter(ask.claim_id).delayed.values,
            inside.FindHost: lambda ask: self._starter(ask.claim_id).commands.find(ask),
            inside.StartCommand: lambda ask: self._starter(ask.claim_id).commands.start(ask),
            inside.AwaitCommand: lambda ask: self._starter(ask.claim_id).commands.wait(ask),
        }

    def review(self) -> None:
        for claim in list(self._claims.values()):
            claim.review()

    def reconfigure(self) -> None:
        for claim in list(self._claims.values()):
            claim.reconfigure()

    async def _request(self, request: messages.RequestClaim) -> Ad:
        try:
            slot = self._slot_for(request)
            if holder := self._on_slot.get(slot.name):
                await self._preempt(holder, request)
            else:
                self._grant(slot, request)
            return self._claim(request.claim_id).slot.ad.copy()
        except Refused as refusal:
            self._runtime.log.info("refused a claim", to=request.submitter, reason=str(refusal))
            await self._advertiser.confirm()
            raise

    def _slot_for(self, request: messages.RequestClaim) -> Slot:
        slot = self._machine.spend(request.claim_id)
        if slot is None:
            raise Refused("the claim id is spent")
        job = Candidate(request.job)
        fit = self._matcher.fit(job, Candidate(slot.ad))
        if fit is None:
            raise Refused(f"{slot.name} no longer matches the job")
        if slot.name in self._on_slot and fit.slot_rank < slot.ad.number("CurrentRank"):
            raise Refused(f"{slot.name} prefers the claim that it has")
        if fit.takes is None:
            return slot
        if not self._matcher.fit(job, Candidate(dynamic_slot(slot.ad, fit.takes))):
            raise Refused(f"the job matches {slot.name}, but not a dynamic slot of its size")
        return self._machine.carve(slot, fit.takes, request.job)

    def _grant(self, slot: Slot, request: messages.RequestClaim) -> None:
        claim = Claim(self._runtime, self._config, self._machine, slot, request, self._over)
        self._claims[claim.id] = self._on_slot[slot.name] = claim

    async def _preempt(self, holder: Claim, request: messages.RequestClaim) -> None:
        self._runtime.log.info("preempting", slot=holder.slot.name, to=request.submitter)
        settled = asyncio.Event()
        self._waiting[request.claim_id] = holder, settled
        holder.outrank(request)
        try:
            await settled.wait()
        finally:
            self._withdraw(request.claim_id)

    def _withdraw(self, claim_id: str) -> None:
        if claim_id in self._waiting and not self._runtime.stopped:
            holder, settled = self._waiting.pop(claim_id)
            holder.outrank(None)
            settled.set()

    def _over(self, claim: Claim) -> None:
        del self._claims[claim.id], self._on_slot[claim.slot.name]
        if claim.successor:
            self._grant(claim.slot, claim.successor)
            self._withdraw(claim.successor.claim_id)
        else:
            self._machine.free(claim.slot)

    async def _watch(self, request: messages.WatchClaim) -> None:
        if claim := self._claims.get(request.claim_id):
            await claim.watch()
            await self._advertiser.confirm()

    async def _release(self, request: messages.ReleaseClaim) -> None:
        if claim := self._claims.get(request.claim_id):
            claim.end("released")
            await claim.over.wait()
        else:
            self._withdraw(request.claim_id)
            self._machine.spend(request.claim_id)
        await self._advertiser.confirm()

    async def _news(self, request: messages.AwaitNews) -> Ending | messages.Progress:
        starter = self._starter(request.claim_id)
        return await self._claim(request.claim_id).news(starter, request.known)

    def _vacate(self, request: messages.Vacate) -> None:
        if claim := self._claims.get(request.claim_id):
            claim.vacate(keep_output=request.keep_output, fast=request.fast)

    async def _fence(self, request: messages.Fence) -> dict[str, str]:
        return await self._starter(request.claim_id).fences.enter(request.values)

    def _leave_fences(self, request: messages.LeaveFences) -> None:
        self._starter(request.claim_id).fences.leave(request.rank)

    def _claim(self, claim_id: str) -> Claim:
        if claim_id not in self._claims:
            raise Refused("the claim is over")
        return self._claims[claim_id]

    def _starter(self, claim_id: str) -> Starter:
        if starter := self._claim(claim_id).starter:
            return starter
        raise Refused("the claim has no job")
