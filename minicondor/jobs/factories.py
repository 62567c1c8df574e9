"""Late materialization: a cluster whose jobs enter the queue a few at a time."""

from minicondor.classad import Ad

from .universes import is_gang

MOST_JOBS = 1_000_000
"""In one such cluster. Submit describes every job, and the schedd keeps those descriptions."""


def is_factory(cluster: Ad) -> bool:
    asks = "JobMaterializeLimit" in cluster or "JobMaterializeMaxIdle" in cluster
    return asks and not is_gang(cluster)
