"""The submissions that stand for a trace's jobs."""

from collections.abc import Callable

from minicondor.protocol.queue import Cluster
from minicondor.submit import read_submit_file
from minicondor.submit.draft import Submitter
from minicondor.submit.reading import Submission

from .swf import TraceJob


class TraceJobs:
    """Reads the submit text once for each user and size of job, unless it holds a macro."""

    def __init__(self, lines: str, multicore: int = 1) -> None:
        """A job of more than `multicore` processors is a gang of one-core nodes."""
        self._multicore = multicore
        self._lines = lines
        self._patterns: dict[tuple[object, ...], Cluster] = {}

    def read(
        self, job: TraceJob, submitter: Submitter, new_cluster: Callable[[], int]
    ) -> Submission:
        kind = submitter.config, job.user, job.processors, job.failed
        if pattern := self._patterns.get(kind):
            cluster = _copy(pattern, new_cluster())
            cluster.ad.update(SimRunTime=job.run_time, EnteredCurrentStatus=int(submitter.now()))
            return Submission((cluster,), [])
        submission = read_submit_file(self._text(job), None, submitter, new_cluster)
        if "$" not in self._lines and len(submission.clusters) == 1:
            self._patterns[kind] = _copy(submission.clusters[0], 0)
        return submission

    def _text(self, job: TraceJob) -> str:
        """The user's lines come first, so that an error gives their own line number."""
        size = ""
        if job.processors > self._multicore:
            size = f"universe = parallel\nmachine_count = {job.processors}\n"
        elif job.processors > 1:
            size = f"request_cpus = {job.processors}\n"
        return (
            f"{self._lines}\n\n{size}executable = job\n"
            f"+SimRunTime = {job.run_time}\n+SimExitCode = {int(job.failed)}\nqueue\n"
        )


def _copy(cluster: Cluster, number: int) -> Cluster:
    return Cluster(number, cluster.ad.copy(), tuple([proc.copy() for proc in cluster.procs]))
