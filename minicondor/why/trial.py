"""The jobs of a submit file, as they would stand in the queue, without queueing them."""

import sys
from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.config import Config
from minicondor.config.source import read_file
from minicondor.errors import UserError
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import is_gang
from minicondor.submit import Extras, read_submit_file

from .snapshot import Snapshot


class _Submitter(NamedTuple):
    config: Config
    user: str
    cwd: str
    environ: Mapping[str, str]
    moment: float
    has_job_files: bool = False

    def now(self) -> float:
        return self.moment


def with_trial(snapshot: Snapshot, name: str, session: Session) -> tuple[Snapshot, list[Ad]]:
    """The snapshot as it would be just after the submit, and the new jobs."""
    config, now = snapshot.config, snapshot.now
    submitter = _Submitter(config, session.user, session.cwd, session.environ, now)
    numbers = count(max((id_of(job)[0] for job in snapshot.jobs), default=0) + 1)
    text = read_file(name, session.cwd)
    clusters, warnings = read_submit_file(text, name, submitter, numbers.__next__, Extras())
    for warning in warnings:
        # What minicondor cannot do has no bearing on another pool.
        if snapshot.schedd or ": minicondor " not in warning:
            print(f"WARNING: {warning}", file=sys.stderr)
    jobs = []
    for cluster in clusters:
        shared = cluster.ad
        shared.update(User=f"{shared.string('Owner')}@{config.text('UID_DOMAIN')}", QDate=int(now))
        if is_gang(shared):
            shared.setdefault("Scheduler", _scheduler(snapshot))
        jobs += [Ad(proc, shared) for proc in cluster.procs]
    if not jobs:
        raise UserError(f"{name} queues no job")
    # No time is promised for a job whose submit is still to come.
    return snapshot._replace(jobs=[*snapshot.jobs, *jobs], plans=None), jobs


def _scheduler(snapshot: Snapshot) -> str:
    """Where the schedd's name is unknown, it is taken to be the one that most ads name."""
    if snapshot.schedd:
        return f"DedicatedScheduler@{snapshot.schedd}"
    named = Counter(job.string("Scheduler") for job in snapshot.jobs if is_gang(job))
    named = named or Counter(slot.string("DedicatedScheduler") for slot in snapshot.slots)
    del named[""]
    return named.most_common(1)[0][0] if named else "DedicatedScheduler@HOST"
