"""The jobs that a forecast is about: some of a capture's, or those of a submit file."""

from collections import Counter

from minicondor.capture.jobs import CapturedJob
from minicondor.capture.site import CapturedSite
from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.config.reader import excerpt
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobStatus, format_id, id_of, job_id
from minicondor.jobs.universes import is_gang
from minicondor.scheduling.admission import NotAdmitted
from minicondor.why.snapshot import Snapshot, described
from minicondor.why.submit_file import read_clusters, with_submitted
from minicondor.why.wording import listed


def named(site: CapturedSite, word: str | None) -> list[CapturedJob]:
    """The job that a word names, or the idle jobs of a cluster. With no word, all that are idle."""
    if word is None:
        return [job for job in site.jobs if job.status is JobStatus.IDLE]
    schedd, _, number = word.rpartition("#")
    if (wanted := job_id(number)) is None:
        raise UserError(f"name one job, such as 12.0 or SCHEDD#12.0, not {excerpt(word)}")
    jobs = [
        job
        for job in site.jobs
        if wanted in (job.id, (job.id[0], WHOLE_CLUSTER)) and schedd in ("", job.schedd)
    ]
    if not jobs:
        raise UserError(f"there is no {described(wanted)} in {site.capture.name}")
    jobs = [job for job in jobs if job.status is JobStatus.IDLE] or jobs[:1]
    if len(schedds := sorted({job.schedd for job in jobs})) > 1:
        raise UserError(f"{listed(schedds)} each have a {number}: write {schedds[0]}#{number}")
    return jobs


def in_submit_file(site: CapturedSite, name: str, session: Session) -> list[CapturedJob]:
    """The jobs that the file queues for the session's user, at the schedd they use most."""
    last = max(site.jobs, key=lambda job: job.id, default=None)
    snapshot = Snapshot(site.now, [last.ad] if last else [], site.slots, site.submit_config())
    submitted = with_submitted(snapshot, name, read_clusters(snapshot, name, session))
    if isinstance(submitted, NotAdmitted):
        raise UserError(f"the schedd would refuse {name}: {submitted.text}")
    ads = submitted[1]
    own = Counter(job.schedd for job in site.jobs if job.ad.string("Owner") == session.user)
    schedd = own.most_common(1)[0][0] if own and not is_gang(ads[0]) else ""
    return [
        CapturedJob(format_id(id_of(ad)), schedd, id_of(ad), ad.copy(), _status(ad), site.now)
        for ad in ads
    ]


def _status(ad: Ad) -> JobStatus:
    return JobStatus(ad.integer("JobStatus"))
