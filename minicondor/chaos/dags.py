"""Random DAGs for chaos runs, and what must hold of their jobs."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from minicondor.classad import Ad
from minicondor.jobs.codes import EventCode, JobId, JobStatus, format_id, id_of
from minicondor.jobs.event_fields import attributes
from minicondor.jobs.logged_event import LoggedEvent

from .script import Values

_FLAGS: tuple[list[str], ...] = ([], [], ["-maxjobs", "1"], ["-maxidle", "2"], ["-AlwaysRunPost"])
_EXTRAS = (
    "RETRY {} 2",
    "RETRY {} 2",
    "SCRIPT PRE {} s",
    "SCRIPT DEFER 4 20 POST {} s",
    "CATEGORY {} few",
    'VARS {} n="2"',
    'VARS {} n="3" max_materialize="2"',
    'VARS {} universe="local"',
    "ABORT-DAG-ON {} 2",
)
_RESULTS = {"exit_code": ([1, 0], [1], [2]), "pre": ([1, 0],), "post": ([4, 1, 0],)}


def draw_dag(chance: random.Random, drawn: int) -> Values:
    """A step. Every job of it fits any machine, and bears `drawn`, as the DAGMan job does."""
    names = [f"N{number}" for number in range(chance.randint(1, 5))]
    lines = [
        f"SUBMIT-DESCRIPTION job {{\nexecutable = job\nrequest_memory = 128\n+Drawn = {drawn}",
        "queue $(n:1)\n}",
        f"SET_JOB_ATTR Drawn = {drawn}\nMAXJOBS few 1",
    ]
    nodes: Values = {}
    for number, name in enumerate(names):
        lines.append(f"JOB {name} job{' NOOP' if chance.random() < 0.1 else ''}")
        lines += (f"PARENT {each} CHILD {name}" for each in names[:number] if chance.random() < 0.5)
        lines += (extra.format(name) for extra in _EXTRAS if chance.random() < 0.15)
        results = {key: chance.choice(_RESULTS[key]) for key in _RESULTS if chance.random() < 0.2}
        nodes[name] = {"run_time": chance.choice((0, 1, 30, 100)), **results}
    lines += (f"{kind} {kind[0]} job" for kind in ("FINAL", "SERVICE") if chance.random() < 0.2)
    return {"dag": "\n".join([*lines, ""]), "flags": chance.choice(_FLAGS), "results": nodes}


def problems_of_dags(jobs: Iterable[Ad]) -> Iterator[str]:
    """`jobs` are all that a pool has had, once it has had the time to finish."""
    ads = {id_of(job): job for job in jobs}
    by_dag: defaultdict[int, list[Ad]] = defaultdict(list)
    for (_, proc), job in sorted(ads.items()):
        if not proc and "DAGManJobId" in job:
            by_dag[job.integer("DAGManJobId")].append(job)
    for cluster, own in by_dag.items():
        tries: dict[tuple[str, int], str] = {}
        begun: set[str] = set()
        """The nodes that have a child with a job."""
        for job in own:
            node, name = job.string("DAGNodeName"), format_id(id_of(job))
            if (first := tries.setdefault((node, job.integer("DAGManNodeRetry")), name)) != name:
                yield f"DAG {cluster} submitted one try of node {node} twice, as {first} and {name}"
            if node in begun:
                yield f"DAG {cluster} submitted node {node}, as {name}, after a child of it"
            begun.update(job.string("DAGParentNodeNames").split(","))
        dagman = ads[cluster, 0]
        is_over = dagman["JobStatus"] == JobStatus.COMPLETED and "DAG_ExitCode" in dagman
        left = dagman.integer("DAG_NodesTotal") - dagman.integer("DAG_NodesDone")
        if is_over and left and not (dagman.integer("DAG_Status") or dagman.integer("ExitCode")):
            yield f"DAG {cluster} succeeded with {left} node(s) not done"


def problems_of_order(events: Iterable[LoggedEvent], ads: Mapping[JobId, Ad]) -> Iterator[str]:
    """By one DAG's nodes log, no job is submitted until its node's parents have succeeded."""
    queued: dict[JobId, str] = {}
    clusters: dict[str, int] = {}
    failed: set[str] = set()
    for event in events:
        job = event.cluster, event.proc
        if event.code == EventCode.POST_SCRIPT_TERMINATED:
            node = str(attributes(event)["DAGNodeName"])
            (failed.discard if _is_success(event) else failed.add)(node)
        elif event.code == EventCode.SUBMIT and job in ads:
            node = queued[job] = ads[job].string("DAGNodeName")
            if clusters.get(node) != event.cluster:
                clusters[node] = event.cluster
                failed.discard(node)
            parents = ads[job].string("DAGParentNodeNames").split(",")
            for parent in sorted({*failed, *queued.values()}.intersection(parents)):
                yield f"job {format_id(job)} was submitted before its parent {parent} had succeeded"
        elif event.code in (EventCode.TERMINATED, EventCode.ABORTED) and job in queued:
            node = queued.pop(job)
            if not _is_success(event):
                failed.add(node)


def _is_success(event: LoggedEvent) -> bool:
    return attributes(event).get("ReturnValue") == 0
