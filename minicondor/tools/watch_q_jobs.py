"""Which jobs mc_watch_q follows. The schedd says which logs to read, and they tell the rest."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import SUSPENDED, WHOLE_CLUSTER, JobId, JobStatus
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.streams import warn

from .choice import all_of, equals
from .logged_jobs import LoggedJobs
from .options import Options

ACTIVE = (JobStatus.IDLE, JobStatus.RUNNING, JobStatus.HELD, SUSPENDED)
_DAGMAN_LOG = ".dagman.log"
_ATTRIBUTES = ("ClusterId", "JobBatchName", "UserLog", "DAGManNodesLog", "Iwd", "DAG_NodesTotal")


class Job(NamedTuple):
    id: JobId
    status: int
    row: str
    """Empty for DAGMan's own job or a factory, which counts only in the conditions of -exit."""


def _log_path(job: Ad) -> str:
    name = job.string("DAGManNodesLog") or job.string("UserLog")
    return name and _normal_path(job.string("Iwd"), name)


def _normal_path(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))


class Watched:
    """The logs that a command line leads to, and which of their jobs it asks for."""

    def __init__(self, options: Options, session: Session) -> None:
        self._cwd = session.cwd
        self._grouping = options.one_of("groupby", "batch", "log", "cluster")
        self._least = options.integer("larger-than") or 0
        if not all(word.isdecimal() and len(word) < 19 for word in options.values("clusters")):
            raise UserError("-clusters takes cluster numbers, such as 12")
        self._clusters = set(map(int, options.values("clusters")))
        self._session = session
        self._batches: dict[int | str, str] = {}
        """The name of a cluster's batch, or of a DAG's by the log of its nodes."""
        self._dagmen: set[int] = set()
        self._awaited: set[str] = set()
        """The logs of nodes, until DAGMan has made them."""
        self._planned: dict[str, int] = {}
        named = [_normal_path(session.cwd, name) for name in options.values("files")]
        self.logs = [LoggedJobs(path, session) for path in dict.fromkeys(named)]
        found = []
        for job in self._queued(options, session):
            if "batches" in options:
                self._clusters.add(job.integer("ClusterId"))
            found += self._log_of(job)
        for path in dict.fromkeys(path for path in found if path not in named):
            try:
                self.logs.append(LoggedJobs(path, session))
            except UserError as error:
                warn(f"{error}, so its jobs are left out")

    def _queued(self, options: Options, session: Session) -> Iterable[Ad]:
        """Of the jobs that are asked for, one for each cluster and log."""
        clauses = [equals("Owner", user) for user in options.values("users")]
        clauses += [equals("JobBatchName", name) for name in options.values("batches")]
        clauses += [f"ClusterId == {cluster}" for cluster in self._clusters]
        if not clauses and "files" in options:
            return ()
        wanted = all_of([" || ".join(clauses) or equals("Owner", session.user)])
        jobs = session.call(QueryQueue(Selection((), wanted), _ATTRIBUTES)).jobs
        return {(job.integer("ClusterId"), _log_path(job)): job for job in jobs}.values()

    def _log_of(self, job: Ad) -> list[str]:
        cluster, batch = job.integer("ClusterId"), job.string("JobBatchName")
        self._batches[cluster] = batch
        if not (path := _log_path(job)):
            warn(f"Cluster {cluster} does not have a job event log: give its submit file a `log`")
            return []
        if "DAGManNodesLog" in job:
            self._batches[path] = batch
        elif path.endswith(_DAGMAN_LOG):
            dag = path.removesuffix(_DAGMAN_LOG)
            nodes = f"{dag}.nodes.log"
            self._dagmen.add(cluster)
            self._awaited.add(nodes)
            # DAGMan names the batch so when it starts, which may be after we have asked.
            batch = batch or f"{os.path.basename(dag)}+{cluster}"
            self._batches[nodes] = self._batches[cluster] = batch
        return [path]

    def planned(self) -> dict[str, int]:
        """By batch, how many nodes a DAG has. The schedd is asked until it knows."""
        unknown = [each for each in self._dagmen if self._batches[each] not in self._planned]
        if unknown:
            query = QueryQueue(Selection(tuple((each, 0) for each in unknown)), _ATTRIBUTES)
            for job in self._session.call(query).jobs:
                if total := job.integer("DAG_NodesTotal"):
                    self._planned[job.string("JobBatchName")] = total
        return self._planned

    def jobs(self) -> Iterator[Job]:
        for path in self._awaited - {log.path for log in self.logs}:
            with suppress(UserError):
                self.logs.append(LoggedJobs(path, self._session))
        for log in self.logs:
            log.read()
            for (cluster, proc), job in log.jobs.items():
                if self._is_chosen(log, cluster):
                    row = "" if cluster in self._dagmen else self._row(log, cluster)
                    yield Job((cluster, proc), job.integer("JobStatus"), row)
            yield from self._factories(log)

    def _factories(self, log: LoggedJobs) -> Iterator[Job]:
        """An idle job for each factory that has none in the queue just now, but may make more."""
        for cluster in log.factories:
            own = (job for key, job in log.jobs.items() if key[0] == cluster)
            is_active = any(job.integer("JobStatus") in ACTIVE for job in own)
            if self._is_chosen(log, cluster) and not is_active:
                yield Job((cluster, WHOLE_CLUSTER), JobStatus.IDLE, "")

    def _is_chosen(self, log: LoggedJobs, cluster: int) -> bool:
        is_of_nodes = log.path in self._batches
        is_named = is_of_nodes or not self._clusters or cluster in self._clusters
        return is_named and cluster >= self._least

    def _row(self, log: LoggedJobs, cluster: int) -> str:
        if self._grouping == "log":
            return min(log.path, f"./{os.path.relpath(log.path, self._cwd)}", key=len)
        if self._grouping == "cluster":
            return str(cluster)
        return self._batches.get(log.path) or self._batches.get(cluster) or f"ID: {cluster}"
