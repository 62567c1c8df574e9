"""How mc_q puts the jobs of a DAG under their DAGMan job."""

from collections.abc import Iterator, Sequence

from minicondor.classad import Ad
from minicondor.jobs.universes import traits_of

ATTRIBUTES = ("JobUniverse", "DAGManJobId", "DAGNodeName", "DAG_NodesDone", "DAG_NodesTotal")


def is_dagman(job: Ad) -> bool:
    """As condor_q does, take every scheduler-universe job for one."""
    return not traits_of(job).has_starter


def as_trees(jobs: Sequence[Ad]) -> Iterator[tuple[Ad, int, Ad]]:
    """The jobs with each DAG's under its DAGMan: the top of a job's tree, its depth, and it."""
    dagmen = {job.integer("ClusterId") for job in jobs if is_dagman(job)}
    below: dict[int, list[Ad]] = {}
    for job in jobs:
        dagman = job.integer("DAGManJobId") if dagmen else 0
        is_listed = dagman in dagmen and dagman < job.integer("ClusterId")
        below.setdefault(dagman if is_listed else 0, []).append(job)
    for top in below.pop(0, []):
        waiting = [(0, top)]
        while waiting:
            depth, job = waiting.pop()
            yield top, depth, job
            nodes = below.pop(job.integer("ClusterId"), []) if below else []
            waiting += ((depth + 1, node) for node in reversed(nodes))
