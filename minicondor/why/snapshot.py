"""All that an explanation rests on."""

from collections.abc import Sequence
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, JobStatus, format_id, id_of
from minicondor.protocol.message import SCHEDD
from minicondor.protocol.plans import Plans

from .future import Future

MOST_RIVALS = 2000
"""The idle jobs that are fetched from a queue."""
WAITING = "JobStatus == 1 || JobStatus == 5"
"""The constraint for jobs that are idle or held."""


class OtherSchedd(NamedTuple):
    """A further schedd of a minicondor pool, whose jobs compete for the same slots."""

    daemon: str
    name: str
    idle: Sequence[Ad]
    """Its serial jobs that the next cycle will consider."""
    plans: Plans
    max_jobs_running: int


class Snapshot(NamedTuple):
    now: float
    jobs: Sequence[Ad]
    """The jobs asked about, and the idle ones that they compete with."""
    slots: Sequence[Ad]
    config: Config
    """The pool's if `knows_pool`, and otherwise HTCondor's defaults."""
    knows_pool: bool = False
    """Whether the config was read and the daemons' ads were asked for."""
    schedd: str = ""
    """Its name, in a minicondor pool. In another, a gang's Scheduler attribute is trusted."""
    negotiator: Ad | None = None
    accounts: Sequence[Ad] = ()
    submitters: Sequence[Ad] = ()
    """In a minicondor pool, their ads. Those show the jobs as each schedd last counted them."""
    running: int = 0
    """How many jobs count against MAX_JOBS_RUNNING."""
    queued: int = 0
    """How many count against MAX_JOBS_PER_OWNER."""
    all_rivals: bool = True
    """False if there were too many idle jobs to fetch."""
    plans: Plans | None = None
    """Only a minicondor pool tells these."""
    future: Future | None = None
    """A copy of the pool to run, if it is one of ours and not too large."""
    unseen: Sequence[str] = ()
    """Sentences on what the source could not show."""
    hedge: str = ""
    """Words for an answer's first sentence, if the source does not show all."""
    daemon: str = SCHEDD
    """Which of a minicondor pool's schedds has `jobs`."""
    other_schedds: Sequence[OtherSchedd] = ()


def pick(jobs: Sequence[Ad], wanted: JobId | None) -> Ad:
    """Of a cluster, or of all the jobs, the first that waits."""
    named = [
        job
        for job in jobs
        if wanted is None or wanted in (id_of(job), (id_of(job)[0], WHOLE_CLUSTER))
    ]
    if not named:
        raise UserError(f"there is no {described(wanted)} in the queue")
    waiting = (job for job in named if job.integer("JobStatus") in (JobStatus.IDLE, JobStatus.HELD))
    return next(waiting, named[0])


def described(job: JobId | None) -> str:
    if job is None:
        return "idle job"
    return f"cluster {job[0]}" if job[1] == WHOLE_CLUSTER else f"job {format_id(job)}"
