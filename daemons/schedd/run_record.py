"""One run of a job or gang: its claims and its progress, stored for a schedd that restarts."""

from collections.abc import Sequence
from typing import Any, Self

from minicondor.jobs.codes import EventCode
from minicondor.jobs.log_writer import Event
from minicondor.protocol.codec import pack_ad, unpack_ad

from .claims import Claim
from .queue import Job, JobQueue

Seats = Sequence[tuple[Job, Claim]]
"""A row for each node, in order."""


class RunRecord:
    def __init__(self, queue: JobQueue, seats: Seats) -> None:
        self._queue = queue
        self.seats = seats
        self.leader = seats[0][0]
        self.gang = queue.gang(self.leader)
        self.ended: list[int] = []
        """The nodes whose ends are in the event log."""
        self.deferred: list[tuple[Job, Event]] = []
        """The events of holds, releases and removals, which wait for the run to be over."""

    @classmethod
    def restore(cls, queue: JobQueue, leader: Job, seats: Any, progress: Any) -> Self:
        procs = {job.id[1]: job for job in queue.gang(leader)}
        record = cls(
            queue,
            [
                (procs[proc], Claim(claim_id, unpack_ad(slot), submitter, since))
                for proc, claim_id, slot, submitter, since in seats
            ],
        )
        ended, deferred = progress or ((), ())
        record.ended += ended
        record.deferred += [
            (procs[proc], Event(EventCode(c), lines)) for proc, c, lines in deferred
        ]
        return record

    @property
    def started(self) -> bool:
        return "JobCurrentStartExecutingDate" in self.leader.ad

    def save(self) -> None:
        seats = [
            (job.id[1], claim.id, pack_ad(claim.slot.ad), claim.submitter, claim.since)
            for job, claim in self.seats
        ]
        self._queue.also(lambda store: store.put_run(self.leader.id, seats))

    def save_progress(self) -> None:
        deferred = [(job.id[1], int(event.code), event.lines) for job, event in self.deferred]
        self._queue.also(lambda store: store.put_progress(self.leader.id, (self.ended, deferred)))

    def delete(self) -> None:
        self._queue.also(lambda store: store.delete_run(self.leader.id))
