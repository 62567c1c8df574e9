"""A simulated pool that begins as a captured site stood at some moment.

It starts a few seconds early, with the negotiator held back. In that lead the jobs that were
running are submitted and matched to their own slots, and the daemons claim and start them as they
would any job. Then each claim is given its real age, and the negotiator its real phase.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.config.schedd_name import schedds
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.endings import Exit
from minicondor.jobs.universes import is_gang
from minicondor.protocol.backdating import BackdateCycle, BackdateIdleClaim, BackdateRun
from minicondor.protocol.message import NEGOTIATOR, SCHEDD, Refused
from minicondor.protocol.negotiation import Grant
from minicondor.protocol.queue import Act, Cluster, NewCluster, QueryQueue, Selection, Submit
from minicondor.runtime.executor import Work
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scheduling import timer_bounds
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.sim.pool import SimulatedPool

from . import negotiator_past
from .jobs import CapturedJob
from .seats import Seats
from .site import CapturedSite
from .submission import as_submitted, names_read


class Standing(NamedTuple):
    """How things stood."""

    running: Sequence[CapturedJob]
    idle: Sequence[CapturedJob]
    claimed: Mapping[str, float] = {}
    """By slot, since when it had been claimed. Any other claim is as old as its job."""
    reserved: Sequence[CapturedJob] = ()
    """For each idle claim of the dedicated scheduler's, a gang "queued" when it fell idle."""
    draining: Sequence[Ad] = ()
    """The slots that were being drained."""


class SiteCopy:
    def __init__(self, site: CapturedSite, config: Config, moment: float, seed: int = 0) -> None:
        self._site = site
        self._moment = moment
        self._policy = policy = schedd_policy(config)
        self._step = policy.min_interval + policy.pass_delay + self._start_delay(True) + 1
        self.lead = 2 * self._step
        """The pool's time at the moment that it stands for."""
        self.pool = SimulatedPool(config, seed, start=moment - self.lead, origin=EPOCH)
        self.pool.world.disk.keeps_changes = False
        self.pool.world.on_spawn = self._spawned
        self.pool.world.on_exit = self._exited
        self.pool.call(BackdateCycle(moment + 1), copy=False)
        self.jobs: dict[JobId, CapturedJob] = {}
        self.ids: dict[CapturedJob, JobId] = {}
        """The copy numbers its jobs itself."""
        self.starts: dict[CapturedJob, float] = {}
        """In the pool's time, when each job first started."""
        self.last_exit = 0.0
        self._schedds = {name: daemon for daemon, name in schedds(config).items()}
        self._last_cluster = 0
        self._names = names_read(site.slots, config.dump())
        self._length_of: Callable[[CapturedJob], float] | None = None
        self._early: list[tuple[str, str, CapturedJob]] = []
        """The startd, claim and job of each process that began in the lead."""

    def restore(self, standing: Standing, *, requeue: bool) -> list[CapturedJob]:
        """Bring the pool to its moment, and return the running jobs that it has no slot for.

        With `requeue` those wait for another, and otherwise they are left out.
        """
        pool = self.pool
        self._seat(standing)
        homeless = [job for job in standing.running if job not in self.starts]
        if not requeue:
            self.remove(homeless)
        self.submit(standing.idle)
        pool.advance_to(self.lead)
        policy = negotiator_policy(pool.config)
        for change in negotiator_past.accounts(self._site, policy, self._moment):
            pool.call(change, copy=False)
        pool.call(negotiator_past.last_cycle(self._site, policy, self._moment), copy=False)
        return homeless

    def release(self, length_of: Callable[[CapturedJob], float]) -> None:
        """Let jobs end from now on, each after the whole length that it is given here."""
        self._length_of = length_of
        for startd, claim_id, job in self._early:
            age = self._moment - (job.started or self._moment)
            self.pool.end_job_in(startd, claim_id, max(length_of(job) - age, 0))

    def time_of(self, date: float) -> float:
        """The pool's time at a date of the site's."""
        return date - self._moment + self.lead

    def submit(self, jobs: Iterable[CapturedJob]) -> None:
        """Each cluster by itself, as a cycle may come between two."""
        for _, same in groupby(jobs, key=lambda job: (job.schedd, job.id[0], job.owner)):
            procs = list(same)
            schedd = self.schedd_of(procs[0])
            number = self._new_cluster(schedd)
            for proc, job in enumerate(procs):
                self.jobs[number, proc], self.ids[job] = job, (number, proc)
            ads = tuple([as_submitted(job, self._names) for job in procs])
            cluster = Cluster(number, ads[0].project(["Owner"]), ads)
            self.pool.call(Submit((cluster,)), schedd, copy=False)

    def remove(self, jobs: Sequence[CapturedJob]) -> None:
        for job in jobs:
            removal = Act(Action.REMOVE, Selection((self.ids[job],)), "as at the site")
            self.pool.call(removal, self.schedd_of(job), copy=False)

    def queued(self, jobs: Iterable[CapturedJob]) -> dict[str, Sequence[Ad]]:
        """By schedd, these jobs' ads as they stand in its queue, in order of id."""
        ids: dict[str, list[JobId]] = {}
        for job in jobs:
            ids.setdefault(self.schedd_of(job), []).append(self.ids[job])
        return {
            schedd: self.pool.call(QueryQueue(Selection(tuple(own))), schedd, copy=False).jobs
            for schedd, own in ids.items()
        }

    def schedd_of(self, job: CapturedJob) -> str:
        return self._schedds.get(job.schedd, SCHEDD)

    def run_out(self, end: float, done: Callable[[], bool] | None = None) -> None:
        """Let time pass until `end` or `done()`, or until the jobs that are left cannot start."""
        pool, schedd = self.pool, self._policy
        patience = schedd.unused_claim_timeout
        patience += 2 * timer_bounds.until_start(schedd, negotiator_policy(pool.config))
        began = pool.time
        while pool.time < end and not pool.advance_to(min(pool.time + patience, end), done):
            is_busy = any(pool.world.state.processes.values())
            if not is_busy and pool.time >= max(self.last_exit, began) + patience:
                return

    def _new_cluster(self, schedd: str) -> int:
        """A number that no other schedd has used, so that an id names one job in the story."""
        last = self._last_cluster
        while self._last_cluster <= last:
            self._last_cluster = self.pool.call(NewCluster(), schedd, copy=False)
        return self._last_cluster

    def _seat(self, standing: Standing) -> None:
        pool, seats = self.pool, Seats(self.pool)
        self.submit(standing.running)
        matches = [
            seats.match(schedd, ad, host)
            for schedd, ads in self.queued(standing.running).items()
            for ad in ads
            for host in self.jobs[id_of(ad)].hosts()
        ]
        reserved = [
            (seats.match(self.schedd_of(job), as_submitted(job, self._names), host), job.queued)
            for job in standing.reserved
            for host in job.hosts()
        ]
        matches += (match for match, _ in reserved)
        for schedd in self._schedds.values():
            own = tuple(match for match in matches if match and match.schedd == schedd)
            pool.world.network.tell(NEGOTIATOR, schedd, Grant(own))
        pool.advance_to(self._step)
        for startd, claim_id, job in self._early:
            started = job.started or self._moment
            granted = min([started, *(standing.claimed.get(host, started) for host in job.hosts())])
            pool.call(BackdateRun(claim_id, granted, started), startd, copy=False)
        for match, since in reserved:
            if match:
                pool.call(BackdateIdleClaim(match.claim_id, since), match.schedd, copy=False)
        for startd, drain in seats.drains(standing.draining).items():
            with suppress(Refused):  # The copy's defrag daemon has been quicker.
                pool.call(drain, startd, copy=False)

    def _spawned(self, startd: str, work: Work) -> None:
        job, claim_id = self.jobs[id_of(work.stage.job)], work.stage.claim_id
        self.starts.setdefault(job, self.pool.time)
        if self._length_of is None:
            self._early.append((startd, claim_id, job))
        else:  # A captured length includes the time that it takes to start the job.
            seconds = self._length_of(job) - self._start_delay(is_gang(job.ad))
            self.pool.end_job_in(startd, claim_id, max(seconds, 0.001))

    def _exited(self, claim_id: str, exit_: Exit) -> None:
        self.last_exit = self.pool.time

    def _start_delay(self, of_gang: bool) -> float:
        return self._policy.start_delay + (self._policy.gang_start_delay if of_gang else 0)
