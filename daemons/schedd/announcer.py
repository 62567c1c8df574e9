"""Telling the pool what the schedd wants: counting jobs, advertising, and sending RESCHEDULE.

The schedd counts after a submit or a release, at most once in SCHEDD_MIN_INTERVAL, and otherwise
every SCHEDD_INTERVAL. It sends no RESCHEDULE within SCHEDD_MIN_RESCHEDULE_GAP of the last, unless a
negotiator has been in touch since.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.codes import JobStatus
from minicondor.protocol.ads import SCHEDULER, SUBMITTER
from minicondor.protocol.negotiation import Reschedule
from minicondor.protocol.plans import CountPlans
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime

from ..advertiser import Advertiser
from ..identity import daemon_ad, dedicated_name, schedd_name
from .queue import Job, JobQueue

_REFRESH_DELAY = 0.1
_FIRST_BACK_OFF, _LAST_BACK_OFF = 0.05, 300.0
_OWN = {"IdleJobs": JobStatus.IDLE, "RunningJobs": JobStatus.RUNNING, "HeldJobs": JobStatus.HELD}
_TOTALS = {
    **{f"Total{name}": status for name, status in _OWN.items()},
    "TotalRemovedJobs": JobStatus.REMOVED,
    "ShadowsRunning": JobStatus.RUNNING,
}


class Announcer:
    def __init__(self, runtime: Runtime, config: Config, address: str, queue: JobQueue) -> None:
        self._runtime = runtime
        self._queue = queue
        self._config = config
        self._dedicated = dedicated_name(config)
        self._ad = daemon_ad(runtime, config, address, SCHEDULER, schedd_name(config))
        self._ad.update(ScheddIpAddr=address)
        self._identity = self._ad.copy()
        self._submitters: dict[str, Ad] = {}
        self._advertiser = Advertiser(runtime, config, "SCHEDD_INTERVAL")
        self._advertiser.on_mended = lambda: self.opportunity("the collector had lost our ads")
        self._next_count = Alarm(runtime, self._count)
        self._next_refresh = Alarm(runtime, self._refresh)
        self._next_retry = Alarm(runtime, self.demand_changed)
        self._back_off = _FIRST_BACK_OFF
        self._earliest_count = self._earliest_reschedule = 0.0
        self._reschedule_after_count = False
        self._dropped: float | None = None
        self._gang_slots: int | None = None
        self.on_count: Callable[[], None] = lambda: None
        self.on_count_put_off: Callable[[], None] = lambda: None

    async def start(self) -> None:
        self._refresh()
        await self._advertiser.start()
        self._next_count.within(self._config.number("SCHEDD_INTERVAL"))
        if self._queue.totals[JobStatus.IDLE]:
            self.demand_changed()

    def jobs_changed(self, _: Sequence[Job]) -> None:
        self._next_refresh.within(max(_REFRESH_DELAY, self._config.number("SCHEDD_MIN_INTERVAL")))

    def demand_changed(self) -> None:
        self._reschedule_after_count = True
        wait = self._earliest_count - self._runtime.now()
        self._next_count.within(wait)
        if wait > 0:
            self.on_count_put_off()

    def gang_demand(self, slots: int, *, news: bool) -> None:
        """How many slots the dedicated scheduler asks for. With `news`, ask for a cycle."""
        self._gang_slots = slots
        self._refresh()
        if news and slots:
            self._reschedule("the dedicated scheduler wants slots")

    def opportunity(self, reason: str) -> None:
        """Something has happened, other than a submit, that may let an idle job match."""
        if self._config.boolean("SCHEDD_RESCHEDULE_ON_FREED_SLOT"):
            self._refresh()
            if any(ad.integer("IdleJobs") for ad in self._submitters.values()):
                self._reschedule(reason)

    def claim_refused(self) -> None:
        """Ask again, ever more slowly in case the startd and the negotiator go on differing."""
        if self._next_retry.due is None:
            self._next_retry.set(self._back_off)
            self._back_off = min(self._back_off * 2, _LAST_BACK_OFF)

    def job_ran(self) -> None:
        self._back_off = _FIRST_BACK_OFF

    def negotiated_with(self) -> None:
        self._earliest_reschedule = 0.0

    def plans(self) -> CountPlans:
        return CountPlans(
            self._next_count.due,
            self._reschedule_after_count,
            self._earliest_reschedule,
            self._dropped,
        )

    def _count(self) -> None:
        self._earliest_count = self._runtime.now() + self._config.number("SCHEDD_MIN_INTERVAL")
        self._next_count.set(self._config.number("SCHEDD_INTERVAL"))
        self._refresh()
        self.on_count()
        if self._reschedule_after_count:
            self._reschedule_after_count = False
            self._reschedule("jobs became idle")

    def _reschedule(self, reason: str) -> None:
        now, gap = self._runtime.now(), self._config.number("SCHEDD_MIN_RESCHEDULE_GAP")
        if now < self._earliest_reschedule:
            self._dropped = now
            self._runtime.log.info(
                "dropped RESCHEDULE",
                wanted_because=reason,
                reason=f"the last was under {gap:g} s ago, with no negotiation since",
            )
            return
        self._earliest_reschedule = now + gap
        self._runtime.log.info("sent RESCHEDULE", reason=reason)
        self._runtime.spawn(self._send_reschedule())

    async def _send_reschedule(self) -> None:
        await self._advertiser.confirm()
        self._runtime.send(Reschedule())

    def _refresh(self) -> None:
        self._next_refresh.cancel()
        totals = self._queue.totals
        own = {submitter: self._queue.counts[submitter] for submitter in self._queue.recounted}
        self._queue.recounted.clear()
        if self._gang_slots is not None:
            own[self._dedicated] = Counter({JobStatus.IDLE: self._gang_slots})
        for name, counts in own.items():
            ad = self._submitters.get(name) or self._new_submitter(name)
            self._show(ad, {column: counts[status] for column, status in _OWN.items()})
        figures = {column: totals[status] for column, status in _TOTALS.items()}
        figures["TotalJobAds"] = totals.total()
        figures["MaxJobsRunning"] = self._config.integer("MAX_JOBS_RUNNING")
        self._show(self._ad, figures)

    def _new_submitter(self, name: str) -> Ad:
        own = {"MyType": SUBMITTER, "Name": name, "ScheddName": self._ad["Name"]}
        self._submitters[name] = Ad(own, self._identity)
        return self._submitters[name]

    def _show(self, ad: Ad, figures: dict[str, int]) -> None:
        if any(ad.get(name) != figure for name, figure in figures.items()):
            ad.update(figures)
            self._advertiser.publish(ad)
