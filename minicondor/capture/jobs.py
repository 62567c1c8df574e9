"""What a capture's ads say of each job: when it came, when it ran, and for how long."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from minicondor.classad import Ad, unparse
from minicondor.config.reader import excerpt
from minicondor.config.source import Place
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId, JobStatus, format_id, id_of
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.plurals import count

from .folder import Capture

LAST_DATE = 2**33
_NEEDED = ("ClusterId", "ProcId", "QDate")
_TOOLS = {"jobs": "condor_q -allusers", "history": "condor_history"}
_ASSUMED = {
    "RequestCpus": "to need one core",
    "Requirements": "to accept any slot that is large enough",
}


@dataclass(eq=False, slots=True)
class CapturedJob:
    name: str
    """Its id, after its schedd and a `#` if the capture has several."""
    schedd: str
    id: JobId
    ad: Ad
    status: JobStatus
    queued: float
    started: float | None = None
    """When its last run began. An idle job's earlier runs do not count."""
    ended: float | None = None
    """When that run ended or, with none, when the job was removed."""
    owner: str = field(init=False)
    """Who is charged for it, without a domain."""

    def __post_init__(self) -> None:
        ad = self.ad
        self.owner = (
            ad.string("AccountingGroup")
            or ad.string("User").partition("@")[0]
            or ad.string("Owner")
        )

    @property
    def nodes(self) -> int:
        return max(self.ad.integer("MaxHosts"), 1) if is_gang(self.ad) else 1

    @property
    def cores(self) -> int:
        return self.nodes * self.ad.integer("RequestCpus", 1)

    @property
    def length(self) -> float | None:
        return None if self.started is None or self.ended is None else self.ended - self.started

    @property
    def wants_slot(self) -> bool:
        """False if HTCondor matches it to no slot, or it never left the hold that it was put on."""
        gave_up = self.started is None and self.status is not JobStatus.IDLE
        is_parked = gave_up and JobStatus.HELD in (self.status, self.ad.integer("LastJobStatus"))
        return traits_of(self.ad).takes_slot and not is_parked

    def hosts(self) -> list[str]:
        """The slots of its last run."""
        ad = self.ad
        of_gang = ad.string("RemoteHosts") or ad.string("AllRemoteHosts") if is_gang(ad) else ""
        listed = of_gang or ad.string("RemoteHost") or ad.string("LastRemoteHost")
        return listed.replace(",", " ").split()[: self.nodes]

    def wait(self, since: float, until: float) -> float | None:
        """Its idle time within a period. None if the ad cannot tell that from held or run time."""
        ad, since = self.ad, max(since, self.queued)
        if ad.integer("NumHolds") or ad.integer("NumSystemHolds") or "ReleaseReason" in ad:
            return None
        if ad.integer("JobStartDate", LAST_DATE) < since or not _has_dates(self):
            return None
        return max((self.started or self.ended or until) - since - self.earlier_run_time(), 0)

    def earlier_run_time(self) -> float:
        """The seconds of the runs before its last."""
        if self.started is not None and self.ad.integer("JobStartDate", LAST_DATE) >= self.started:
            return 0
        return max(self.ad.number("RemoteWallClockTime") - (self.length or 0), 0)


def read_jobs(capture: Capture) -> tuple[list[CapturedJob], list[str]]:
    """The jobs in order of arrival, and sentences on what had to be assumed."""
    found: dict[tuple[str, JobId], CapturedJob] = {}
    # A job that ended while the capture was taken is in both, and the history has the later news.
    for listing in "jobs", "history":
        for place, ad in capture.listings.get(listing, ()):
            job = _job(place, ad, listing)
            found[job.schedd, job.id] = job
    schedds = {schedd for schedd, _ in found}
    for job in found.values():
        if len(schedds) > 1:
            job.name = f"{job.schedd}#{job.name}"
        if traits_of(job.ad).procs_are_one_job:
            first, second = (found.get((job.schedd, (job.id[0], proc))) for proc in (0, 1))
            _join_gang(job, first or job, is_alone=second is None)
    jobs = sorted(found.values(), key=lambda job: (job.queued, job.schedd, job.id))
    return jobs, list(_assumptions(jobs))


def schedd_of(ad: Ad) -> str:
    """Of a job, or of the job that a slot runs."""
    return ad.string("GlobalJobId").partition("#")[0]


def older_than(date: int) -> str:
    """The constraint for the first job in a history after which all are older than a date.

    A job that was left in the queue enters the history long after it ended.
    """
    return f'EnteredCurrentStatus < {date} && member(unparse(LeaveJobInQueue), {{"false", ""}})'


def _job(place: Place, ad: Ad, listing: str) -> CapturedJob:
    how = f"save whole ads, with `{_TOOLS[listing]} -long`"
    if (kind := ad.string("MyType", "Job")).lower() != "job":
        raise UserError(f"{place}: this is a {excerpt(kind)} ad, and not a job's: {how}")
    for name in *_NEEDED, *(("JobStatus",) if listing == "jobs" else ()):
        if not 0 <= ad.number(name, -1) < LAST_DATE:
            if name not in ad:
                raise UserError(f"{place}: this ad has no {name}: {how}")
            value = excerpt(unparse(ad[name]))
            raise UserError(f"{place}: {name} is {value}, but must be a number, with no quotes")
    queued = _date(ad, "JobMaterializeDate") or ad.number("QDate")
    job_id = id_of(ad)
    job = CapturedJob(format_id(job_id), schedd_of(ad), job_id, ad, _status(ad), queued)
    if not job.owner:
        raise UserError(f"{place}: this ad has no Owner or User: {how}")
    _date_last_run(job)
    if job.status is JobStatus.COMPLETED and job.length is None and _needs_length(job):
        raise UserError(
            f"{place}: this ad does not say how long the job ran, with RemoteWallClockTime, "
            f"or JobCurrentStartDate and CompletionDate: {how}"
        )
    return job


def _needs_length(job: CapturedJob) -> bool:
    traits = traits_of(job.ad)
    return traits.takes_slot and not (job.id[1] and traits.procs_are_one_job)


def _join_gang(job: CapturedJob, first: CapturedJob, *, is_alone: bool) -> None:
    """Proc 0 speaks for a gang. The history has no other, so there it stands for all the nodes."""
    job.status, job.queued = first.status, first.queued
    job.started, job.ended = first.started, first.ended
    hosts = job.ad.string("AllRemoteHosts")
    if is_alone and (nodes := hosts.count(",") + 1) > job.nodes:
        job.ad.update(MinHosts=nodes, MaxHosts=nodes, RemoteHosts=hosts)


def _status(ad: Ad) -> JobStatus:
    """A job that is suspended, or sends its output back, still has its slot."""
    number = ad.integer("JobStatus", JobStatus.COMPLETED)
    return JobStatus(number) if 1 <= number <= JobStatus.HELD else JobStatus.RUNNING


def _date_last_run(job: CapturedJob) -> None:
    ad = job.ad
    started = _date(ad, "JobCurrentStartDate") or _date(ad, "JobStartDate")
    changed = _date(ad, "CompletionDate") or _date(ad, "EnteredCurrentStatus")
    if job.status is JobStatus.IDLE:
        return
    if job.status is JobStatus.RUNNING:
        job.started = started or changed or job.queued
        return
    length = ad.number("LastRemoteWallClockTime", -1)
    if length < 0 and started and changed and job.status is JobStatus.COMPLETED:
        length = changed - started
    if length < 0:
        length = ad.number("RemoteWallClockTime", -1)
    has_run = started or length > 0 or job.status is JobStatus.COMPLETED
    if has_run and 0 <= length < LAST_DATE:
        job.started = max(started or (changed or 0) - length, job.queued)
        job.ended = job.started + length
    else:
        job.ended = max(changed or 0, job.queued)


def _date(ad: Ad, name: str) -> float | None:
    date = ad.number(name)
    return date if 0 < date < LAST_DATE else None


def _has_dates(job: CapturedJob) -> bool:
    names = "JobCurrentStartDate", "JobStartDate", "CompletionDate", "EnteredCurrentStatus"
    return job.status is JobStatus.IDLE or any(name in job.ad for name in names)


def _assumptions(jobs: Sequence[CapturedJob]) -> Iterator[str]:
    for name, assumed in _ASSUMED.items():
        if lacking := sum(name not in job.ad for job in jobs):
            yield f"{name} is missing from {count(lacking, 'job')}. Such a job is taken {assumed}."
