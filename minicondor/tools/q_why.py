"""mc_q's -why, -analyze and -better-analyze."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.jobs.codes import JobStatus
from minicondor.why.explain import explain_each
from minicondor.why.own_pool import snapshot_of

from .table import Column, lay_out


def lines(jobs: Sequence[Ad], session: Session, *, brief: bool) -> list[str]:
    """A line for each job that is idle or held, or mc_why's whole answer for every job."""
    if brief:
        jobs = [job for job in jobs if job.integer("JobStatus") in (JobStatus.IDLE, JobStatus.HELD)]
    answers = list(explain_each(snapshot_of(session, jobs), jobs))
    if not brief:
        return [line for answer in answers for line in ("", *answer.text().splitlines())]
    rows = [
        [answer.job, answer.cause.value, answer.summary.removeprefix(f"Job {answer.job} ")]
        for answer in answers
    ]
    return [line.rstrip() for line in lay_out([Column("ID"), Column("CAUSE"), Column("WHY")], rows)]
