"""Puts what happens during a run into the job's ad and its event log."""

from collections.abc import Sequence

from minicondor.events.records import CheckpointSaved
from minicondor.jobs import containers, log_writer
from minicondor.jobs.checkpoints import checkpoints_taken
from minicondor.jobs.codes import SUSPENDED, JobStatus
from minicondor.jobs.endings import Ending
from minicondor.jobs.usage import note_disk_and_cpu, note_memory
from minicondor.protocol.claims import Checkpointed, Progress
from minicondor.runtime.interface import Runtime
from minicondor.sandbox.transfer import transfers_files

from . import bookkeeping
from .job import Run
from .queue import JobQueue


class Reporter:
    def __init__(self, runtime: Runtime, queue: JobQueue) -> None:
        self._runtime = runtime
        self._queue = queue

    def staging(self, run: Run) -> None:
        if _transfers_files(run) and not (run.has_started or _is_staged(run)):
            self._begin_transfer(run, "input")
            self._queue.commit()

    def staged(self, run: Run) -> None:
        """Every node has its inputs."""
        if "TransferringInput" in run.leader.ad:
            self._end_transfer(run, "input", is_finished=True)
            self._queue.commit()

    def sending_output(self, run: Run) -> None:
        if run.has_started:
            self._begin_transfer(run, "output")
            self._queue.commit()

    def checkpointed(self, run: Run, report: Checkpointed) -> None:
        job = run.leader
        if report.number < checkpoints_taken(job.ad):  # It is repeated to a restarted schedd.
            return
        if _transfers_files(run):
            self._begin_transfer(run, "output")
            self._end_transfer(run, "output", is_finished=True)
        job.ad.update(CheckpointNumber=report.number, JobLastCheckpointTime=int(report.at))
        self._runtime.emit(CheckpointSaved(job.id))
        self._queue.touch(job)
        self._queue.commit()

    def over(self, run: Run, ending: Ending) -> None:
        """The caller commits. As in HTCondor, a transfer of input is finished even if it fails."""
        if "TransferringInput" in run.leader.ad:
            self._end_transfer(run, "input", is_finished=ending.failure is not None)
        if "TransferringOutput" in run.leader.ad:
            self._end_transfer(run, "output", is_finished=bool(ending.exit and not ending.failure))

    def started(self, run: Run, scratches: Sequence[str]) -> None:
        if self._queue.is_logged(run.leader):
            for event in _start_events(run, scratches):
                self._queue.log(run.leader, event)
        if not run.has_started:
            for job in run.procs:
                bookkeeping.executing(job.ad, int(self._runtime.now()))
                self._queue.touch(job)
        self._queue.commit_soon()

    def progress(self, run: Run, node: int, progress: Progress) -> None:
        self._suspension(run, node, progress.suspended)
        usage = progress.usage
        if node == 0 and (usage.disk_kib or usage.cpus is not None):
            note_disk_and_cpu(run.leader.ad, usage)
            self._queue.touch(run.leader)
        # A gang's memory is that of its largest node.
        if usage.resident_kib > max(run.leader.ad.integer("ResidentSetSize"), 0):
            for job in run.procs:
                note_memory(job.ad, usage.resident_kib)
                self._queue.touch(job)
            self._queue.log(run.leader, log_writer.image_size(run.leader.ad))
        self._queue.commit()

    def node_ended(self, run: Run, node: int, ending: Ending) -> None:
        self._suspension(run, node, False)
        if not run.leader.is_gang or ending.exit is None or ending.cut_short:
            return
        if self._queue.is_logged(run.leader) and run.has_started and node not in run.logged_nodes:
            run.logged_nodes.append(node)
            self._queue.save_progress(run)
            self._queue.log(run.leader, log_writer.node_terminated(node, ending, ending.exit))
            self._queue.commit()

    def _begin_transfer(self, run: Run, way: str) -> None:
        job = run.leader
        if f"Transferring{way.title()}" not in job.ad:
            bookkeeping.transfer_began(job.ad, way, int(self._runtime.now()))
            self._queue.log(job, log_writer.transfer_started(way, run.nodes[0][1].slot))
            self._queue.touch(job)

    def _end_transfer(self, run: Run, way: str, *, is_finished: bool) -> None:
        job = run.leader
        job.ad.pop(f"Transferring{way.title()}", None)
        if is_finished:
            bookkeeping.transfer_finished(job.ad, way, int(self._runtime.now()))
            self._queue.log(job, log_writer.transfer_finished(way))
        self._queue.touch(job)

    def _suspension(self, run: Run, node: int, suspended: bool) -> None:
        """Note that a node is suspended or not. A job is suspended while any of its nodes is."""
        # A restarted schedd knows only from the ad, until the startds have repeated their reports.
        before = run.leader.ad.integer("LastSuspensionTime") > 0
        if suspended:
            run.suspended_nodes.add(node)
        else:
            run.suspended_nodes.discard(node)
        if bool(run.suspended_nodes) == before:
            return
        for job in run.procs:
            bookkeeping.suspension(job.ad, suspended, int(self._runtime.now()))
            if job.status is JobStatus.RUNNING:
                job.ad["JobStatus"] = SUSPENDED if suspended else int(JobStatus.RUNNING)
            self._queue.touch(job)
        self._queue.log(run.leader, log_writer.suspension(suspended))
        self._queue.commit()


def _transfers_files(run: Run) -> bool:
    return any(transfers_files(job.ad, location.slot) for job, location in run.nodes)


def _is_staged(run: Run) -> bool:
    """Whether an earlier schedd saw the inputs arrive."""
    return "JobCurrentFinishTransferInputDate" in run.leader.ad


def _start_events(run: Run, scratches: Sequence[str]) -> list[log_writer.Event]:
    slots = [location.slot for _, location in run.nodes]
    if run.has_started:
        return log_writer.reconnection(slots[0])
    if run.leader.traits.runs_beside_schedd:
        return [log_writer.executing_on(slots[0].string("StartdIpAddr"))]
    if not run.leader.is_gang:
        events = [log_writer.executing(slots[0], scratches[0])]
        if containers.runs_on_host(run.leader.ad, slots[0]):
            events.append(log_writer.generic(f"WARNING: {containers.ON_HOST_WARNING}"))
        return events
    nodes = map(log_writer.executing, slots, scratches, range(len(slots)))
    return [*nodes, log_writer.gang_executing()]
