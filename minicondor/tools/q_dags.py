"""How mc_q puts the jobs of a DAG under their DAGMan job."""

from collections.abc import Iterator, Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import QueryQueue, QueueListing, Selection

from .choice import all_of

ATTRIBUTES = ("JobUniverse", "DAGManJobId", "DAGNodeName", "DAG_NodesDone", "DAG_NodesTotal")


def is_dagman(job: Ad) -> bool:
    """As condor_q does, take every scheduler-universe job for one."""
    return not traits_of(job).has_starter


def with_nodes(listing: QueueListing, query: QueryQueue, session: Session) -> QueueListing:
    """Add the jobs of the DAGs that a query has named by their ids."""
    jobs = {id_of(job): job for job in listing.jobs}
    dagmen = {cluster for cluster, proc in query.selection.ids if proc < 1}
    if not query.selection.constraint:  # Then the listing shows which of them are DAGs.
        dagmen &= {id_of(job)[0] for job in listing.jobs if is_dagman(job)}
    while dagmen and not query.limit:
        clauses = [f"member(DAGManJobId, {{{', '.join(map(str, sorted(dagmen)))}}})"]
        clauses += [query.selection.constraint.text] if query.selection.constraint else []
        nodes = session.call(QueryQueue(Selection((), all_of(clauses)), query.attributes)).jobs
        dagmen = {id_of(job)[0] for job in nodes if is_dagman(job) and id_of(job) not in jobs}
        jobs.update((id_of(job), job) for job in nodes)
    if len(jobs) == len(listing.jobs):
        return listing
    found = [jobs[job] for job in sorted(jobs)]
    return QueueListing(
        listing.schedd, listing.address, found, listing.totals, listing.dagman_totals
    )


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
