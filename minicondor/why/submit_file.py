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
from minicondor.scheduling.admission import NotAdmitted, Objection, admit
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.policy import DEDICATED_PREFIX, ScheddPolicy, schedd_policy
from minicondor.submit import Extras, read_submit_file

from .answer import Answer, Finding, Remedy
from .snapshot import Snapshot
from .wording import printable


class _Submitter(NamedTuple):
    config: Config
    user: str
    cwd: str
    environ: Mapping[str, str]
    moment: float
    has_job_files: bool = False

    def now(self) -> float:
        return self.moment


def with_submitted(
    snapshot: Snapshot, name: str, session: Session
) -> tuple[Snapshot, list[Ad]] | NotAdmitted:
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
    admitted = admit(_policy(snapshot), clusters, snapshot.queued, now)
    if isinstance(admitted, NotAdmitted):
        return admitted
    jobs = [job for cluster in admitted for job in cluster.procs]
    if not jobs:
        raise UserError(f"{name} queues no job")
    # No time is promised for a job whose submit is still to come.
    return snapshot._replace(jobs=[*snapshot.jobs, *jobs], plans=None, future=None), jobs


def refusal(refused: NotAdmitted) -> Answer:
    summary = printable(refused.text.rstrip(". "))
    if refused.knob:
        details = [f"The schedd refuses it because of {refused.knob}."]
        remedy = Remedy(
            f"Change the submit file, or ask whoever runs the pool about {refused.knob}."
        )
    elif refused.objection is Objection.BROKEN_TRANSFORM:
        details, remedy = [], Remedy("Ask whoever runs the pool to mend the transform.")
    else:
        details, remedy = [], Remedy("Change the submit file.")
    finding = Finding(Cause.SUBMIT_REFUSED, summary, details, [remedy], never=True)
    return Answer("", [finding], f"If submitted, the job would be refused: {summary}.", details, [])


def _policy(snapshot: Snapshot) -> ScheddPolicy:
    """The schedd's policy. If its name is unknown, it is taken to be the one that most ads name."""
    policy = schedd_policy(snapshot.config)
    if snapshot.schedd:
        return policy.named(snapshot.schedd)
    named = Counter(job.string("Scheduler") for job in snapshot.jobs if is_gang(job))
    named = named or Counter(slot.string("DedicatedScheduler") for slot in snapshot.slots)
    del named[""]
    scheduler = named.most_common(1)[0][0] if named else f"{DEDICATED_PREFIX}HOST"
    return policy._replace(dedicated_scheduler=scheduler)
