"""The jobs of a submit file, as they would stand in the queue, without queueing them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.config import Config, Host, load_config
from minicondor.config.source import read_file
from minicondor.config.user_maps import is_unread, maps_of, maps_used
from minicondor.errors import UserError
from minicondor.jobs.codes import id_of
from minicondor.protocol.queue import Cluster
from minicondor.scheduling.admission import NotAdmitted, Objection, admit
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.policy import ScheddPolicy, schedd_policy
from minicondor.streams import printable, warn
from minicondor.submit import Extras, read_submit_file

from .answer import Answer, Finding, Remedy
from .listings import likely_scheduler
from .site_rules import transforms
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


def read_clusters(snapshot: Snapshot, name: str, session: Session) -> Sequence[Cluster]:
    """The clusters that our own submit makes of a file."""
    submitter = _Submitter(
        snapshot.config, session.user, session.cwd, session.environ, snapshot.now
    )
    text = read_file(name, session.cwd)
    clusters, warnings = read_submit_file(
        text, name, submitter, _numbers(snapshot).__next__, Extras()
    )
    for warning in warnings:
        # What minicondor cannot do has no bearing on another pool.
        if snapshot.schedd or ": minicondor " not in warning:
            warn(warning)
    return clusters


def with_submitted(
    snapshot: Snapshot, name: str, clusters: Sequence[Cluster]
) -> tuple[Snapshot, list[Ad]] | NotAdmitted:
    """The snapshot as it would be just after the submit, and the new jobs."""
    numbers = _numbers(snapshot)
    clusters = [Cluster(next(numbers), cluster.ad, cluster.procs) for cluster in clusters]
    policy = _policy(snapshot)
    warnings: list[str] = []
    with maps_of(lambda: snapshot.config):
        admitted = admit(policy, clusters, snapshot.queued, snapshot.now, warnings.append)
    if not snapshot.schedd and (problem := _unreadable_transform(policy.config, admitted)):
        # HTCondor can apply it. The submit requirements may count on that, so they go too.
        warnings.clear()
        bare = load_config(None, host=Host.detect(), environ={})
        admitted = admit(policy._replace(config=bare), clusters, snapshot.queued, snapshot.now)
        snapshot = snapshot._replace(
            unseen=[
                *snapshot.unseen,
                f"Transforms and submit requirements are left out: {problem}.",
            ],
            hedge="unless the schedd's transforms change that",
        )
    if isinstance(admitted, NotAdmitted):
        return admitted
    if warnings:
        warn(f"the schedd would say: {warnings[0]}")
    jobs = [job for cluster in admitted for job in cluster.procs]
    if not jobs:
        raise UserError(f"{name} queues no job")
    # A submit has the schedd count its jobs afresh. No time is promised, as it is still to come.
    return snapshot._replace(jobs=[*snapshot.jobs, *jobs], submitters=(), future=None), jobs


def _numbers(snapshot: Snapshot) -> Iterator[int]:
    return count(max((id_of(job)[0] for job in snapshot.jobs), default=0) + 1)


def _unreadable_transform(config: Config, admitted: list[Cluster] | NotAdmitted) -> str | None:
    if isinstance(admitted, NotAdmitted) and admitted.objection is Objection.BROKEN_TRANSFORM:
        return admitted.text
    tests = (f"SUBMIT_REQUIREMENT_{name}" for name in config.names("SUBMIT_REQUIREMENT_NAMES"))
    for knob, text in (*transforms(config).items(), *((k, config.text(k)) for k in tests)):
        for name in maps_used(text):
            if is_unread(config, name):
                return f"{knob} uses the map {name}, whose file cannot be read from here"
    return None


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
    return policy._replace(dedicated_scheduler=likely_scheduler(snapshot.jobs, snapshot.slots))
