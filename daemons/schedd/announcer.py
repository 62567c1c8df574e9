"""Telling the pool what the schedd wants: counting jobs, advertising, and sending RESCHEDULE.

The schedd counts after a submit, a release or a cycle that has satisfied a submitter, at most once
in SCHEDD_MIN_INTERVAL, and otherwise every SCHEDD_INTERVAL. Only a count changes its submitters'
ads, so a job that is idle again goes unseen until the next, unless SCHEDD_ADS_FOLLOW_QUEUE is set.

It sends no RESCHEDULE within SCHEDD_MIN_RESCHEDULE_GAP of the last, unless a negotiator has been in
touch since.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from minicondor.classad import Ad
from minicondor.events.records import Counted, RescheduleDropped, RescheduleSent, Uncounted
from minicondor.jobs.codes import JobId, JobStatus
from minicondor.protocol.ads import SCHEDULER, SUBMITTER
from minicondor.protocol.message import NEGOTIATOR
from minicondor.protocol.negotiation import Reschedule
from minicondor.protocol.plans import CountPlans
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.moments import Moment

from ..advertiser import Advertiser, AdvertiserState
from ..identity import daemon_ad
from .context import Context
from .counts import Counts
from .job import Job

_REFRESH_DELAY = 0.1
_QUICKEST_REPEAT = 1.0
_FIRST_BACK_OFF, _LAST_BACK_OFF = 0.05, 300.0
_OWN = {"IdleJobs": JobStatus.IDLE, "RunningJobs": JobStatus.RUNNING, "HeldJobs": JobStatus.HELD}
_TOTALS = {
    **{f"Total{name}": status for name, status in _OWN.items()},
    "TotalRemovedJobs": JobStatus.REMOVED,
    "ShadowsRunning": JobStatus.RUNNING,
}


@dataclass(slots=True)
class AnnouncerState:
    advertiser: AdvertiserState
    identity: Ad
    """What the schedd's own ad and its submitters' have in common."""
    ad: Ad
    submitters: dict[str, Ad] = field(default_factory=dict)
    uncounted: dict[JobId, None] = field(default_factory=dict)
    """The jobs that have gone idle again since the last count, and that nobody sees."""
    earliest_count: Moment = 0.0
    reschedule_after_count: bool = False
    reschedule_after_pass: bool = False
    earliest_reschedule: Moment = 0.0
    last_dropped: float | None = None
    back_off: float = _FIRST_BACK_OFF


class CountListener(Protocol):
    def counted(self) -> bool:
        """Say whether a pass of the dedicated scheduler follows at once."""

    def count_put_off(self) -> None:
        """A count is wanted, and has to wait for SCHEDD_MIN_INTERVAL."""


class Announcer:
    def __init__(
        self, context: Context, state: AnnouncerState, counts: Counts, listener: CountListener
    ) -> None:
        self._context = context
        self._runtime = runtime = context.runtime
        self._state = state
        self._counts = counts
        self._listener = listener
        self.advertiser = Advertiser(
            runtime, context.config, state.advertiser, "SCHEDD_INTERVAL", self._registered
        )
        self._next_count = Alarm(runtime, "count", self._count)
        self._next_refresh = Alarm(runtime, "refresh ads", self._refresh)
        self._next_retry = Alarm(runtime, "ask again", self.demand_changed)

    def start(self) -> None:
        self._refresh()
        self.advertiser.register()

    def jobs_changed(self) -> None:
        if self._next_refresh.due is None and self._context.policy.follows_queue:
            self._next_refresh.set(max(_REFRESH_DELAY, self._context.policy.min_interval))

    def demand_changed(self) -> None:
        """Count the jobs as soon as is allowed, and then ask for a cycle."""
        self._state.reschedule_after_count = True
        wait = self._state.earliest_count - self._runtime.now()
        self._next_count.within(wait)
        if wait > 0:
            self._listener.count_put_off()

    def job_requeued(self) -> None:
        if self._context.policy.follows_queue:
            self.demand_changed()

    def note_if_unseen(self, procs: Sequence[Job]) -> None:
        """Record jobs that are idle again after a run, if nobody sees them until the next count.

        A cycle does find a serial job if its submitter's ad shows some other idle job.
        """
        policy, leader = self._context.policy, procs[0]
        ad = self._state.submitters.get(leader.submitter)
        is_shown = policy.reschedules_on_freed_slot or (ad is not None and ad.integer("IdleJobs"))
        if not policy.follows_queue and (leader.is_gang or not is_shown):
            jobs = [job.id for job in procs]
            self._state.uncounted.update(dict.fromkeys(jobs))
            self._runtime.emit(Uncounted(jobs))

    def satisfied(self) -> None:
        """Count the jobs as soon as is allowed, since a cycle has matched all of a submitter's."""
        if not self._context.policy.follows_queue:
            self._next_count.within(self._state.earliest_count - self._runtime.now())

    def show_gang_demand(self, slots: int) -> None:
        """Advertise how many slots the dedicated scheduler asks for."""
        own = {**dict.fromkeys(_OWN, 0), "IdleJobs": slots}
        self._show(self._submitter_ad(self._context.policy.dedicated_scheduler), own)

    def gang_lacks_slots(self, *, is_new: bool) -> None:
        """A pass has requested slots. `is_new` says that the pass before asked for others."""
        state = self._state
        if self._context.policy.asks_at_every_pass:
            state.reschedule_after_count = True
            wait = state.earliest_count - self._runtime.now()
            self._next_count.within(wait if is_new else max(wait, _QUICKEST_REPEAT))
        elif is_new:
            self._reschedule("the dedicated scheduler wants slots")

    def ask_for_cycle(self, reason: str) -> None:
        """Ask for a cycle for something other than a submit, if policy is to do so."""
        if self._context.policy.reschedules_on_freed_slot:
            self._refresh()
            if any(ad.integer("IdleJobs") for ad in self._state.submitters.values()):
                self._reschedule(reason)

    def try_again(self) -> None:
        """Ask for a cycle after a match has come to nothing, ever more slowly until a job runs."""
        state = self._state
        if self._next_retry.due is None and self._context.policy.follows_queue:
            self._next_retry.set(state.back_off)
            state.back_off = min(state.back_off * 2, _LAST_BACK_OFF)

    def job_ran(self) -> None:
        self._state.back_off = _FIRST_BACK_OFF

    def negotiated_with(self) -> None:
        """Note that a negotiator has asked for requests, which allows the next RESCHEDULE.

        As in HTCondor, one that waits for a count is dropped, although this cycle saw old ads.
        """
        self._state.earliest_reschedule = 0.0
        if not self._context.policy.follows_queue:
            self._state.reschedule_after_count = False

    def plans(self) -> CountPlans:
        state, next_count = self._state, self._next_count.due or self._runtime.now()
        uncounted = tuple(state.uncounted)
        return CountPlans(state.earliest_reschedule, state.last_dropped, next_count, uncounted)

    def _registered(self, is_first: bool) -> None:
        if not is_first:
            self.ask_for_cycle("the collector had lost our ads")
            return
        self._next_count.within(self._context.policy.interval)
        if self._counts.totals[JobStatus.IDLE]:
            self.demand_changed()

    def _count(self) -> None:
        state, policy = self._state, self._context.policy
        state.earliest_count = self._runtime.now() + policy.min_interval
        self._next_count.set(policy.interval)
        self._refresh()
        if state.uncounted:
            self._runtime.emit(Counted(list(state.uncounted)))
            state.uncounted.clear()
        pass_follows = self._listener.counted()
        state.reschedule_after_pass |= state.reschedule_after_count
        state.reschedule_after_count &= policy.repeats_reschedule
        if not pass_follows:
            self.pass_ended()

    def pass_ended(self) -> None:
        """Send the RESCHEDULE that the last count has left until after its pass.

        In HTCondor that pass races the cycle which the count asks for, and mostly wins.
        """
        if self._state.reschedule_after_pass:
            self._state.reschedule_after_pass = False
            self._reschedule("jobs became idle")

    def _reschedule(self, reason: str) -> None:
        state, now, gap = self._state, self._runtime.now(), self._context.policy.reschedule_gap
        if now < state.earliest_reschedule:
            state.last_dropped = now
            excuse = f"the last was under {gap:g} s ago, with no negotiation since"
            self._runtime.emit(RescheduleDropped(reason, excuse))
            return
        state.earliest_reschedule = now + gap
        self._runtime.emit(RescheduleSent(reason))
        self.advertiser.after_update(NEGOTIATOR, Reschedule(), is_datagram=True)

    def _refresh(self) -> None:
        """Bring the schedd's ad and its submitters' up to date."""
        self._next_refresh.cancel()
        counts, policy = self._counts, self._context.policy
        for name in counts.changed:
            own = {column: counts.by_submitter[name, status] for column, status in _OWN.items()}
            self._show(self._submitter_ad(name), own)
        counts.changed.clear()
        figures = {column: counts.totals[status] for column, status in _TOTALS.items()}
        figures |= counts.local_totals()
        figures["TotalIdleJobs"] -= (
            figures["TotalLocalJobsIdle"] + figures["TotalSchedulerJobsIdle"]
        )
        figures["ShadowsRunning"] -= figures["TotalSchedulerJobsRunning"]
        figures["TotalJobAds"] = counts.totals.total()
        figures["MaxJobsRunning"] = policy.max_jobs_running
        self._show(self._state.ad, figures)

    def _submitter_ad(self, name: str) -> Ad:
        if name not in self._state.submitters:
            ad = self._state.submitters[name] = self._state.identity.copy()
            ad.update(MyType=SUBMITTER, Name=name, ScheddName=self._context.policy.name)
        return self._state.submitters[name]

    def _show(self, ad: Ad, figures: dict[str, int]) -> None:
        if any(ad.get(name) != figure for name, figure in figures.items()):
            ad.update(figures)
            self.advertiser.publish_ad(ad)


def new_announcer_state(context: Context) -> AnnouncerState:
    runtime = context.runtime
    identity = daemon_ad(runtime, context.config, SCHEDULER, context.policy.name)
    identity["ScheddIpAddr"] = identity["MyAddress"]
    return AnnouncerState(AdvertiserState(runtime.token()), identity, identity.copy())
