"""A capture, made ready to be played: its machines, its config, its jobs and its date."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median

from minicondor.classad import Ad
from minicondor.config import Config, load_pool_config
from minicondor.config.loading import read_as_data
from minicondor.config.site import Site
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.runtime.simulated.world import EPOCH
from minicondor.sim.pool import HOST
from minicondor.site.listing import site_in
from minicondor.why.wording import printable

from .folder import MINICONDOR, Capture
from .jobs import LAST_DATE, CapturedJob, read_jobs
from .lengths import Durations

_DAEMONS = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD"
_DONE_ALREADY = """
JOB_TRANSFORM_NAMES =
SUBMIT_REQUIREMENT_NAMES =
MAX_JOBS_PER_SUBMISSION = 2000000000
MAX_JOBS_PER_OWNER = 2000000000
SYSTEM_PERIODIC_HOLD =
SYSTEM_PERIODIC_RELEASE =
SYSTEM_PERIODIC_REMOVE =
SYSTEM_PERIODIC_HOLD_NAMES =
SYSTEM_PERIODIC_RELEASE_NAMES =
SYSTEM_PERIODIC_REMOVE_NAMES =
"""
"""Captured jobs have been admitted, and their lengths show what the schedd's policy did to them."""
_GONE = (JobStatus.COMPLETED, JobStatus.REMOVED)
_WITHOUT = {
    "priorities": "The capture has no priorities.txt, so all users have the same priority factor.",
    "daemons": "The capture has no daemons.txt, so the time of the negotiator's cycles is a guess.",
}


class CapturedSite:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.slots = capture.ads("slots")
        self.accounts = _accounts(capture)
        self.negotiator = next(iter(self._daemons("negotiator")), Ad())
        self.jobs, assumed = read_jobs(capture)
        self.now = self._date()
        self.notes = [*map(printable, capture.about.unseen), *assumed]
        """Sentences on what the capture does not show."""
        self.notes += (text for name, text in _WITHOUT.items() if name not in capture.listings)
        if not capture.config_file:
            self.notes.append("The capture has no config.txt, so HTCondor's defaults are used.")
        self._site = self._with_config(site_in(capture.listings["slots"]))

    @cached_property
    def lengths(self) -> Durations:
        return Durations(
            (job, max((job.ended or self.now) - job.started, 0), job.ended is None)
            for job in self.jobs
            if job.started is not None and job.wants_slot
        )

    @cached_property
    def beginning(self) -> float:
        """The date from which the capture has every job.

        A history that was cut lacks the jobs that ended before its first ending. Those show as
        gaps among the ids of the jobs that were queued by then.
        """
        first = self.jobs[0].queued if self.jobs else self.now
        if self.capture.about.since > first:
            return min(self.capture.about.since, self.now)
        left = (job.ended for job in self.jobs if job.status in _GONE and job.ended is not None)
        cut = min(left, default=self.now)
        return cut if _has_gaps([job for job in self.jobs if job.queued < cut]) else first

    def config(self, settings: Sequence[str] = ()) -> Config:
        """For a copy that plays the captured jobs."""
        return self._load([_DONE_ALREADY, *self._as_advertised()], settings)

    def submit_config(self) -> Config:
        """What a new job meets at the site."""
        return self._load([], ())

    def _load(self, lines: Sequence[str], settings: Sequence[str]) -> Config:
        return load_pool_config(
            host=HOST,
            environ={},
            profile="fast" if self.capture.about.source == MINICONDOR else "htcondor-23",
            site=self._site,
            extra="\n".join([_DAEMONS, *lines]),
            settings=settings,
        )

    def _with_config(self, site: Site) -> Site:
        definitions, warnings = read_as_data(
            self.capture.config_file, self.capture.config_text, HOST
        )
        domains = Counter(job.ad.string("User").partition("@")[2] for job in self.jobs)
        del domains[""]
        settings = {"UID_DOMAIN": domains.most_common(1)[0][0]} if domains else {}
        return Site(
            site.machines, {**site.settings, **settings}, [*site.warnings, *warnings], definitions
        )

    def _as_advertised(self) -> list[str]:
        """Config lines for what the daemons' ads tell better than the config does."""
        lines = []
        if most := sum(max(ad.integer("MaxJobsRunning"), 0) for ad in self._daemons("scheduler")):
            lines.append(f"MAX_JOBS_RUNNING = {min(most, 2**31 - 1)}")
        # A simulated cycle takes no time, and a big pool's takes minutes.
        durations = (self.negotiator.integer(f"LastNegotiationCycleDuration{n}") for n in range(3))
        if 1 < (duration := median(durations)) < 86400:
            delay = f"{duration} + $(NEGOTIATOR_CYCLE_DELAY:20)"
            lines.append(f"NEGOTIATOR_MIN_INTERVAL = max({{$(NEGOTIATOR_MIN_INTERVAL), {delay}}})")
        return lines

    def _daemons(self, kind: str) -> list[Ad]:
        return [ad for ad in self.capture.ads("daemons") if ad.string("MyType").lower() == kind]

    def _date(self) -> float:
        """When the queue was listed or, failing that, the latest date that the capture shows."""
        listed = max((ad.number("ServerTime") for ad in self.capture.ads("jobs")), default=0)
        ads = *self.slots, *self.capture.ads("daemons")
        heard = (ad.number(name) for ad in ads for name in ("LastHeardFrom", "MyCurrentTime"))
        dates = [listed or self.capture.about.taken or max(heard)]
        dates += (job.ended or job.started or job.queued for job in self.jobs)
        return max((date for date in dates if 0 < date < LAST_DATE), default=EPOCH)


def _has_gaps(jobs: Sequence[CapturedJob]) -> bool:
    ids = {(job.schedd, *job.id) for job in jobs}
    lacks_proc = any(proc and (schedd, n, proc - 1) not in ids for schedd, n, proc in ids)
    follow_none = [schedd for schedd, n, proc in ids if not proc and (schedd, n - 1, 0) not in ids]
    return lacks_proc or len(follow_none) > len(set(follow_none))


def _accounts(capture: Capture) -> list[Ad]:
    """The submitters' ads in priorities.txt."""
    for place, ad in capture.listings.get("priorities", ()):
        if "Name1" in ad or ("Name" in ad and "Priority" not in ad):
            raise UserError(
                f"{place}: this ad has no Name and Priority: "
                "save `condor_userprio -allusers -modular -long`"
            )
    ads = capture.ads("priorities")
    return [ad for ad in ads if "@" in ad.string("Name") and not ad.boolean("IsAccountingGroup")]
