"""A capture, made ready to be played: its machines, its config, its jobs and its date."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from minicondor.classad import Ad
from minicondor.config import Config, load_pool_config
from minicondor.config.as_data import read_as_data
from minicondor.config.schedd_name import schedd_name
from minicondor.config.site import Site
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.runtime.simulated.world import EPOCH
from minicondor.sim.pool import HOST
from minicondor.site.listing import site_in
from minicondor.streams import printable

from . import copy_config
from .folder import MINICONDOR, Capture, Listing
from .jobs import LAST_DATE, CapturedJob, read_jobs
from .lengths import Lengths
from .survival import Case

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
        self._site = self._with_config(site_in(_undrained(capture.listings["slots"])))

    @cached_property
    def lengths(self) -> Lengths:
        runs = [
            (job, Case(max((job.ended or self.now) - job.started, 0), job.ended is None))
            for job in self.jobs
            if job.started is not None and job.wants_slot
        ]
        return Lengths(runs)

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

    def config(self, settings: Sequence[str] = (), more_schedds: Sequence[str] = ()) -> Config:
        """For a copy that plays the captured jobs, and any from `more_schedds`."""
        names = [*dict.fromkeys(job.schedd for job in self.jobs if job.wants_slot), *more_schedds]
        own = self.submit_config()
        first = schedd_name(own) if own.scoped("SCHEDD").text("SCHEDD_NAME") else ""
        schedds = copy_config.schedd_lines(names, self._daemons("scheduler"), first)
        lines = [copy_config.DONE_ALREADY, *schedds, *copy_config.cycle_lines(self.negotiator)]
        return self._load(lines, settings)

    def submit_config(self) -> Config:
        """What a new job meets at the site."""
        return self._load([], ())

    def _load(self, lines: Sequence[str], settings: Sequence[str]) -> Config:
        listed = self._site.definitions.get("daemon_list")
        has_defrag = bool(self._daemons("defrag") or (listed and "defrag" in listed.raw.lower()))
        return load_pool_config(
            host=HOST,
            environ={},
            profile="fast" if self.capture.about.source == MINICONDOR else "htcondor-23",
            site=self._site,
            extra="\n".join([copy_config.daemon_list(has_defrag=has_defrag), *lines]),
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


def _undrained(slots: Listing) -> Listing:
    """A slot that drains may show the drain's START and not its own. It gets the commonest."""
    usual = Counter(ad.get("Start", True) for _, ad in slots if not ad.boolean("Draining"))
    start = usual.most_common(1)[0][0] if usual else True
    return [
        (place, Ad({"Start": start}, ad).copy() if _hides_start(ad) else ad) for place, ad in slots
    ]


def _hides_start(slot: Ad) -> bool:
    return slot.boolean("Draining") and slot.get("Requirements") is not False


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
