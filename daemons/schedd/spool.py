"""The schedd's side of `mc_submit -spool`. The tools copy the files, as they share its disk."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import HoldCode, JobStatus, format_id, id_of
from minicondor.jobs.holds import end_hold
from minicondor.protocol.late_jobs import InputsSpooled
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import Cluster
from minicondor.runtime.interface import Runtime
from minicondor.sandbox.spooling import move_to_spool

from .announcer import Announcer
from .queue import JobQueue


def awaits_inputs(job: Ad) -> bool:
    is_held = job.integer("JobStatus") == JobStatus.HELD
    return is_held and job.integer("HoldReasonCode") == HoldCode.SPOOLING_INPUT


class Spool:
    def __init__(self, runtime: Runtime, queue: JobQueue, announcer: Announcer) -> None:
        self._runtime = runtime
        self._queue = queue
        self._announcer = announcer
        runtime.serve({InputsSpooled: self._inputs_spooled})

    def make_room(self, clusters: Sequence[Cluster]) -> None:
        """Give a folder to each job, about to be queued, that is to be spooled."""
        spooled = (each for each in clusters if each.procs and awaits_inputs(each.procs[0]))
        for job in (job for cluster in spooled for job in cluster.procs):
            try:
                move_to_spool(job, self._runtime.spool(f"{format_id(id_of(job))}/files"))
            except OSError as error:
                raise Refused(f"cannot spool the job's files: {error}") from None
            job["StageInStart"] = int(self._runtime.now())

    def _inputs_spooled(self, request: InputsSpooled) -> None:
        """As in HTCondor, this hold and its release are not logged or counted."""
        for job in self._queue.select(request.selection):
            if awaits_inputs(job.ad):
                self._queue.set_status(job, JobStatus.IDLE)
                end_hold(job.ad)
                now = int(self._runtime.now())
                job.ad.update(ReleaseReason="Data files spooled", StageInFinish=now)
        self._queue.commit(durable=True)
        self._announcer.demand_changed()
        self._queue.require_saved()
