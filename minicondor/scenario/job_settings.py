"""Finds a +SimRunTime, or one of its kin, that a simulated job would pass over in silence."""

from collections.abc import Iterator

from minicondor.classad import unparse
from minicondor.config.spelling import nearest
from minicondor.protocol.queue import Cluster

_WANTED = {
    "SimRunTime": "a number of seconds",
    "SimExitCode": "a whole number",
    "SimCheckpointInterval": "a number of seconds",
    "SimMemoryUsage": "a number of MiB",
    "SimDiskUsage": "a number of KiB",
    "SimCpusUsage": "a number of cores",
}


def unread_settings(cluster: Cluster) -> Iterator[str]:
    for ad in cluster.ad, *cluster.procs:
        for name in ad:
            if name[:3].lower() != "sim" or not (meant := nearest(name, _WANTED)):
                continue
            if meant.lower() != name.lower():
                yield f"+{name} means nothing to a simulated job. Did you mean +{meant}?"
            elif isinstance(ad[name], str):
                yield f"+{name} = {unparse(ad[name])} is ignored: give {_WANTED[meant]}, unquoted"
