"""How many of the queue's jobs have each status, kept up as they change."""

from collections import Counter
from dataclasses import dataclass, field

from minicondor.jobs.codes import JobStatus
from minicondor.jobs.universes import Traits
from minicondor.scheduling import local

from .job import Job


@dataclass(slots=True)
class Counts:
    totals: Counter[JobStatus] = field(default_factory=Counter)
    by_submitter: Counter[tuple[str, JobStatus]] = field(default_factory=Counter)
    """A gang counts here only while it is held, since the dedicated scheduler negotiates for it."""
    beside_schedd: Counter[tuple[Traits, JobStatus]] = field(default_factory=Counter)
    """By universe, the jobs that take no slot. They count for no submitter."""
    changed: dict[str, None] = field(default_factory=dict)
    """The submitters whose counts may have changed since the announcer last cleared this."""

    def count(self, job: Job, change: int) -> None:
        self.totals[job.status] += change
        self.changed[job.submitter] = None
        if job.traits.runs_beside_schedd:
            self.beside_schedd[job.traits, job.status] += change
        elif not job.is_gang or job.status is JobStatus.HELD:
            self.by_submitter[job.submitter, job.status] += change

    def local_totals(self) -> dict[str, int]:
        """TotalLocalJobsRunning and its kin."""
        return {
            local.total(universe, status.name.title()): self.beside_schedd[universe, status]
            for universe in local.UNIVERSES
            for status in (JobStatus.IDLE, JobStatus.RUNNING)
        }
