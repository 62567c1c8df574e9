"""A DAG's critical path: the jobs that each had to end before the next could go, and the gaps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .reading import DagHistory, JobHistory, Timeline

BETWEEN = "between"
"""The status of a span in which the path is at no job, and DAGMan runs."""


class PathSpan(NamedTuple):
    start: float
    end: float
    status: str
    """Idle, running, held, or BETWEEN."""
    job: str
    """A node's job, or the DAGMan job."""
    node: str
    """Empty for the DAGMan job's own spans. A sub-DAG's node is `outer > inner`."""


class CriticalPath(NamedTuple):
    dag: DagHistory
    nodes: list[str]
    spans: list[PathSpan]
    """They cover the DAGMan job's life without overlap."""


def critical_paths(timeline: Timeline) -> list[CriticalPath]:
    """One for each DAG that has ended, and is not a node on another's path."""
    if not timeline.dags:
        return []
    walker = _Walker(timeline)
    dags = [dag for dag in timeline.dags.values() if dag.job in walker.jobs]
    inner = {f"{cluster}.0" for dag in dags for _, clusters in dag.path for cluster in clusters}
    return [
        CriticalPath(dag, list(walker.nodes(dag, "")), list(walker.spans(dag, "")))
        for dag in dags
        if dag.job not in inner
    ]


class _Walker:
    def __init__(self, timeline: Timeline) -> None:
        self._dags: Mapping[str, DagHistory] = timeline.dags
        self._end = timeline.duration
        self.jobs = {job.id: job for job in timeline.jobs}
        self._clusters: dict[int, list[JobHistory]] = {}
        for job in timeline.jobs:
            self._clusters.setdefault(int(job.id.partition(".")[0]), []).append(job)

    def nodes(self, dag: DagHistory, prefix: str) -> Iterator[str]:
        for node, clusters in dag.path:
            inner = self._dags.get(f"{clusters[-1]}.0") if clusters else None
            if inner and inner.path:
                yield from self.nodes(inner, f"{prefix}{node} > ")
            else:
                yield prefix + node

    def spans(self, dag: DagHistory, prefix: str) -> Iterator[PathSpan]:
        dagman = self.jobs[dag.job]
        at, end = dagman.submitted, self._finish(dagman)
        for node, clusters in dag.path:
            for procs in filter(None, map(self._clusters.get, clusters)):
                yield from _between(dagman, at, procs[0].submitted)
                at, until = max(at, procs[0].submitted), min(max(map(self._finish, procs)), end)
                yield from _clipped(self._of_cluster(procs, prefix + node), at, until)
                at = max(at, until)
        yield from _between(dagman, at, end)

    def _of_cluster(self, procs: Sequence[JobHistory], node: str) -> list[PathSpan]:
        """The spans of the proc that ends last. If it is materialized late, others run first."""
        last = max(procs, key=self._finish)
        if inner := self._dags.get(last.id):
            return list(self.spans(inner, f"{node} > "))
        earlier = PathSpan(procs[0].submitted, last.submitted, "running", procs[0].id, node)
        return [earlier, *(PathSpan(*span, last.id, node) for span in last.spans)]

    def _finish(self, job: JobHistory) -> float:
        return self._end if job.finished is None else job.finished


def _between(dagman: JobHistory, start: float, end: float) -> Iterator[PathSpan]:
    spans = [
        PathSpan(since, until, BETWEEN if status == "running" else status, dagman.id, "")
        for since, until, status in dagman.spans
    ]
    return _clipped(spans, start, end)


def _clipped(spans: Sequence[PathSpan], start: float, end: float) -> Iterator[PathSpan]:
    for span in spans:
        if min(span.end, end) > max(span.start, start):
            yield span._replace(start=max(span.start, start), end=min(span.end, end))
