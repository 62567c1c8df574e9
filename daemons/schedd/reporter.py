"""Puts what happens during a run into the job's ad and its event log."""

from collections.abc import Sequence

from minicondor.jobs import log_writer
from minicondor.jobs.codes import SUSPENDED, JobStatus
from minicondor.jobs.endings import Ending
from minicondor.jobs.log_writer import Event
from minicondor.jobs.usage import note_memory
from minicondor.protocol.claims import Progress
from minicondor.runtime.interface import Runtime

from . import bookkeeping
from .queue import Job, JobQueue
from .run_record import RunRecord


class Reporter:
    def __init__(self, runtime: Runtime, queue: JobQueue, record: RunRecord) -> None:
        self._runtime = runtime
        self._queue = queue
        self.record = record
        self._suspended: set[int] = set()

    def started(self, scratches: Sequence[str]) -> None:
        record = self.record
        slots = [claim.slot.ad for _, claim in record.seats]
        if record.started:
            self._log(log_writer.reconnection(slots[0]))
            return
        for job in record.gang:
            bookkeeping.executing(job.ad, int(self._runtime.now()))
            self._queue.touch(job)
        if record.leader.is_gang:
            nodes = map(log_writer.executing, slots, scratches, range(len(slots)))
            self._log([*nodes, log_writer.gang_executing()])
        else:
            self._log([log_writer.executing(slots[0], scratches[0])])

    def progress(self, node: int, progress: Progress) -> None:
        """A gang's memory is that of its largest node."""
        self._suspension(node, progress.suspended)
        leader = self.record.leader
        if progress.resident_kib and progress.resident_kib > leader.ad.integer("ResidentSetSize"):
            for job in self.record.gang:
                note_memory(job.ad, progress.resident_kib)
                self._queue.touch(job)
            self._log([log_writer.image_size(leader.ad)])

    def _suspension(self, node: int, suspended: bool) -> None:
        """A job is suspended while any of its nodes is."""
        before = bool(self._suspended)
        (self._suspended.add if suspended else self._suspended.discard)(node)
        if bool(self._suspended) == before:
            return
        for job in self.record.gang:
            bookkeeping.suspension(job.ad, suspended, int(self._runtime.now()))
            if job.status is JobStatus.RUNNING:
                job.ad["JobStatus"] = SUSPENDED if suspended else int(JobStatus.RUNNING)
            self._queue.touch(job)
        self._log([log_writer.suspension(suspended)])

    def node_ended(self, node: int, ending: Ending) -> None:
        record = self.record
        self._suspension(node, False)
        exited = ending.exit and not ending.cut_short and record.started
        if record.leader.is_gang and ending.exit and exited and node not in record.ended:
            record.ended.append(node)
            record.save_progress()
            self._log([log_writer.node_terminated(node, ending, ending.exit)])

    def defer(self, events: Sequence[tuple[Job, Event]]) -> None:
        self.record.deferred += events
        self.record.save_progress()

    def _log(self, events: Sequence[Event]) -> None:
        for event in events:
            self._queue.log(self.record.leader, event)
        self._queue.commit()
