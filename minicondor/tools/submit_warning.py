"""mc_submit's warning about a job that can never run.

The collector looks for a slot that suits, so a job that can run costs one small request.
"""

import sys
from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.jobs.universes import traits_of
from minicondor.protocol.ads import QueryProspects
from minicondor.protocol.queue import Cluster

_MOST_JOBS = 16
_MOST_PROCS = 200
_MOST_WARNINGS = 3


def warn_if_hopeless(clusters: Sequence[Cluster], session: Session) -> None:
    jobs = _sample(clusters)
    try:
        prospects = session.call(QueryProspects(jobs))
        if all(prospects):
            return
        from minicondor.why.own_pool import hopeless_among

        doubtful = [procs[0] for procs, good in zip(jobs, prospects, strict=True) if not good]
        warnings = hopeless_among(session, doubtful)
    except Exception:  # The jobs are queued: a caller that saw a failure would queue them again.
        return
    for warning in warnings[:_MOST_WARNINGS]:
        print(f"WARNING: {warning}", file=sys.stderr)


def _sample(clusters: Sequence[Cluster]) -> tuple[tuple[Ad, ...], ...]:
    """Each job as its procs. Of a large submission, only some jobs, from the first to the last."""
    starts = [
        (cluster, proc, _MOST_PROCS if parallel else 1)
        for cluster in clusters
        for parallel in [traits_of(cluster.ad).procs_are_one_job]
        for proc in range(1 if parallel else len(cluster.procs))
    ]
    picks = {(len(starts) - 1) * step // (_MOST_JOBS - 1) for step in range(_MOST_JOBS)}
    return tuple(
        tuple(Ad(proc, cluster.ad).copy() for proc in cluster.procs[first : first + most])
        for cluster, first, most in map(starts.__getitem__, sorted(picks))
    )
