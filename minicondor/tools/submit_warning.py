"""mc_submit's warning about a job that can never run.

It is about the jobs as the schedd has admitted them, which a transform may have changed. The
collector looks for a slot that suits, so a job that can run costs two small requests.
"""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.universes import traits_of
from minicondor.protocol.ads import QueryProspects
from minicondor.protocol.queue import Cluster, QueryQueue, Selection
from minicondor.streams import warn

_MOST_JOBS = 16
_MOST_PROCS = 200
_MOST_WARNINGS = 3


def warn_if_hopeless(clusters: Sequence[Cluster], session: Session) -> None:
    if "CONDOR_ID" in session.environ:  # A scheduler-universe job submits, and nobody watches.
        return
    try:
        jobs = _as_queued(_sample(clusters), session)
        prospects = session.call(QueryProspects(jobs))
        if all(prospects):
            return
        from minicondor.why.own_pool import hopeless_among

        doubtful = [procs[0] for procs, good in zip(jobs, prospects, strict=True) if not good]
        warnings = hopeless_among(session, doubtful)
    except Exception:  # The jobs are queued: a caller that saw a failure would queue them again.
        return
    for warning in warnings[:_MOST_WARNINGS]:
        warn(warning)


def _sample(clusters: Sequence[Cluster]) -> list[list[JobId]]:
    """Each job as its procs. Of a large submission, only some jobs, from the first to the last."""
    jobs: list[list[JobId]] = []
    for cluster in clusters:
        procs = [(cluster.number, proc) for proc in range(len(cluster.procs))]
        if traits_of(cluster.ad).procs_are_one_job:
            jobs.append(procs[:_MOST_PROCS])
        else:
            jobs += ([proc] for proc in procs)
    picks = {(len(jobs) - 1) * step // (_MOST_JOBS - 1) for step in range(_MOST_JOBS)}
    return [jobs[pick] for pick in sorted(picks)]


def _as_queued(jobs: list[list[JobId]], session: Session) -> tuple[tuple[Ad, ...], ...]:
    """The ads of those jobs that are still in the queue."""
    wanted = Selection(tuple(proc for procs in jobs for proc in procs))
    ads = {id_of(ad): ad for ad in session.call(QueryQueue(wanted)).jobs}
    queued = (procs for procs in jobs if all(proc in ads for proc in procs))
    return tuple(tuple(ads[proc] for proc in procs) for procs in queued)
