"""Drives one run of a job on its claims: all nodes are staged, then all start, or none does."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from minicondor.classad import Ad
from minicondor.jobs import log_writer
from minicondor.jobs.log_writer import Event
from minicondor.protocol.claims import AwaitEnding, Ending, Membership, Stage, Start, Vacate
from minicondor.protocol.message import Refused, Request, Unreachable
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import endings

from .claims import Claim
from .queue import Job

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
        self,
        runtime: Runtime,
        nodes: Sequence[Node],
        *,
        is_gang: bool,
        shutdown_delay: float,
        report: Callable[[list[Event], bool], None],
    ) -> None:
        """`report` is given events as they happen, and whether they are those of the start."""
        self._runtime = runtime
        self._nodes = nodes
        self._is_gang = is_gang
        self._shutdown_delay = shutdown_delay
        self._report = report
        self._job = nodes[0].ad
        self._over = asyncio.Event()
        self._decisive: Ending | None = None
        self.started = False
        self.deferred: list[tuple[Job, Event]] = []

    def stop(self, after: Sequence[tuple[Job, Event]]) -> None:
        self.deferred += after
        self._over.set()

    async def run(self, spool: str) -> Ending:
        """Return the ending that stands for the job, once every node is gone."""
        nodes = self._nodes
        await asyncio.gather(*(self._stage(node, spool) for node in nodes))
        if all(node.scratch for node in nodes) and not self._over.is_set():
            # Node 0 goes last, since its exit may end the others.
            others = await asyncio.gather(*map(self._start, nodes[1:]))
            self.started = all(others) and await self._start(nodes[0])
        if self.started:
            self._report(self._start_events(), True)
        else:
            self._over.set()
        watching = [self._runtime.spawn(self._await_ending(node)) for node in nodes]
        await self._over.wait()
        if self._decisive and not endings.is_abnormal(self._decisive) and self._running():
            await asyncio.wait(watching, timeout=self._shutdown_delay)
        # What the other ranks of a failed MPI job have written is the evidence.
        keep_output = bool(self._decisive and self._decisive.breaks_gang)
        await asyncio.gather(
            *(self._ask(node, Vacate(node.claim.id, keep_output)) for node in self._running())
        )
        return endings.verdict(self._job, await asyncio.gather(*watching), self._decisive)

    def _running(self) -> list[Node]:
        return [node for node in self._nodes if node.ending is None]

    async def _stage(self, node: Node, spool: str) -> None:
        head = self._nodes[0].claim
        gang = Membership(node.number, len(self._nodes), head.startd, head.id)
        stage = Stage(node.claim.id, node.ad, spool, gang if self._is_gang else None)
        node.scratch = await self._ask(node, stage)

    async def _start(self, node: Node) -> bool:
        return bool(await self._ask(node, Start(node.claim.id)))

    def _start_events(self) -> list[Event]:
        events = [
            log_writer.executing(
                node.claim.slot.ad, node.scratch or "", node.number if self._is_gang else None
            )
            for node in self._nodes
        ]
        return [*events, log_writer.gang_executing()] if self._is_gang else events

    async def _await_ending(self, node: Node) -> Ending:
        ending = await self._ask(node, AwaitEnding(node.claim.id)) or Ending(cut_short=True)
        node.ending = ending
        if self._is_gang and self.started and ending.exit and not ending.cut_short:
            self._report([log_writer.node_terminated(node.number, ending, ending.exit)], False)
        if self._decisive is None and endings.ends_job(self._job, node.number, ending):
            self._decisive = ending
        if self._decisive or not self._running():
            self._over.set()
        return ending

    async def _ask(self, node: Node, request: Request[R]) -> R | None:
        if node.failed_claim:
            return None
        try:
            return await self._runtime.call(request, node.claim.startd)
        except (Refused, Unreachable) as error:
            self._runtime.log.warning("claim failed", slot=node.claim.name, reason=str(error))
            node.failed_claim = True
            return None
