"""Drives one run of a job on its claims: all nodes are staged, then all start, or none does.

The startds take each step only once, so a restarted schedd's shadow simply begins again.
"""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from minicondor.classad import Ad
from minicondor.jobs.endings import Ending
from minicondor.jobs.log_writer import Event
from minicondor.protocol.claims import (
    AwaitNews,
    Member,
    Membership,
    Pause,
    Progress,
    Stage,
    Start,
    Vacate,
)
from minicondor.protocol.message import Refused, Request, Unreachable
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import endings

from .claims import Claim
from .queue import Job
from .reporter import Reporter

R = TypeVar("R")


@dataclass(slots=True)
class Node:
    number: int
    claim: Claim
    ad: Ad
    scratch: str | None = None
    ending: Ending | None = None
    failed_claim: bool = False


class Shadow:
    def __init__(
        self, runtime: Runtime, nodes: Sequence[Node], reporter: Reporter, shutdown_delay: float
    ) -> None:
        self._runtime = runtime
        self._nodes = nodes
        self._reporter = reporter
        self._shutdown_delay = shutdown_delay
        self._job = nodes[0].ad
        self._is_gang = reporter.record.leader.is_gang
        self._over = asyncio.Event()
        self._decisive: Ending | None = None
        self._fast = self.paused = self.stopped_by_policy = False
        self._begun = asyncio.Event()
        if reporter.record.deferred:
            self._over.set()

    def stop(self, after: Sequence[tuple[Job, Event]], *, fast: bool = False) -> None:
        self._reporter.defer(after)
        self._fast |= fast
        self._over.set()

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self._runtime.spawn(self._send_pause())

    async def _send_pause(self) -> None:
        await self._begun.wait()
        await asyncio.gather(
            *(self._ask(node, Pause(node.claim.id, self.paused)) for node in self._running())
        )

    async def run(self, spool: str) -> Ending:
        """Return the ending that stands for the job, once every node is gone."""
        nodes = self._nodes
        await _together([self._stage(node, spool) for node in nodes])
        if await self._start_all():
            self._reporter.started([node.scratch or "" for node in nodes])
        else:
            self._over.set()
        self._begun.set()
        watching = [self._runtime.spawn(self._await_ending(node)) for node in nodes]
        await self._over.wait()
        if self._decisive and not endings.is_abnormal(self._decisive) and self._running():
            await asyncio.wait(watching, timeout=self._shutdown_delay)
        # What the other ranks of a failed MPI job have written is the evidence.
        keep_output = bool(self._decisive and self._decisive.breaks_gang)
        await _together(
            [self._ask(n, Vacate(n.claim.id, keep_output, self._fast)) for n in self._running()]
        )
        return endings.verdict(self._job, await _together(watching), self._decisive)

    def _running(self) -> list[Node]:
        return [node for node in self._nodes if node.ending is None]

    async def _stage(self, node: Node, spool: str) -> None:
        head = self._nodes[0].claim
        known = [each.claim for each in self._nodes] if node.number == 0 else []
        members = tuple(Member(c.startd, c.id, c.slot.ad.integer("Cpus")) for c in known)
        gang = Membership(node.number, len(self._nodes), head.startd, head.id, members)
        stage = Stage(node.claim.id, node.ad, spool, gang if self._is_gang else None)
        node.scratch = await self._ask(node, stage)

    async def _start_all(self) -> bool:
        if self._over.is_set() or not all(node.scratch for node in self._nodes):
            return False
        # Node 0 goes last, since its exit may end the others.
        first, *others = self._nodes
        return all(await _together([*map(self._start, others)])) and await self._start(first)

    async def _start(self, node: Node) -> bool:
        return bool(await self._ask(node, Start(node.claim.id)))

    async def _await_ending(self, node: Node) -> Ending:
        news: Ending | Progress = Progress()
        while isinstance(news, Progress):
            self._reporter.progress(node.number, news)
            news = await self._ask(node, AwaitNews(node.claim.id, news)) or Ending(cut_short=True)
        node.ending = news
        self._reporter.node_ended(node.number, news)
        if self._decisive is None and endings.ends_job(self._job, node.number, news):
            self._decisive = news
        if self._decisive or not self._running():
            self._over.set()
        return news

    async def _ask(self, node: Node, request: Request[R]) -> R | None:
        if node.failed_claim:
            return None
        try:
            return await self._runtime.call(request, node.claim.startd)
        except (Refused, Unreachable) as error:
            self._runtime.log.warning("claim failed", slot=node.claim.name, reason=str(error))
            node.failed_claim = True
            return None


async def _together(steps: Sequence[Awaitable[R]]) -> list[R]:
    """Most jobs have one node, which needs no task of its own."""
    return await asyncio.gather(*steps) if len(steps) > 1 else [await step for step in steps]
