"""Submitting to a pool of minicondor's own, live or simulated."""

import warnings

from minicondor.client.session import Session
from minicondor.config.macros import literal
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import NewCluster, Submit
from minicondor.submit import Extras, read_submit_file


def submit(session: Session, text: str, name: str | None, default_log: str) -> list[str]:
    extras = Extras(before=[f"log = {literal(default_log)}"])
    clusters, messages = read_submit_file(
        text, name, session, lambda: session.call(NewCluster()), extras
    )
    for message in messages:
        warnings.warn(message, stacklevel=4)
    for message in session.call(Submit(clusters)):
        warnings.warn(message, stacklevel=4)
    return [
        f"{cluster.number}.{proc}"
        for cluster in clusters
        for proc in range(len(cluster.procs))
        if proc == 0 or not traits_of(cluster.ad).procs_are_one_job
    ]
