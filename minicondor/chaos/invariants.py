"""What must hold of a simulated pool, whatever is done to it.

The checks look at the jobs' processes, the event log and the tools' answers, never at what a daemon
believes. Each daemon has a check of its own for that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from minicondor.classad import Ad
from minicondor.config.schedd_name import schedds
from minicondor.jobs.checkpoints import is_checkpoint
from minicondor.jobs.codes import WHOLE_CLUSTER, EventCode, JobId, JobStatus, format_id, id_of
from minicondor.jobs.endings import Exit
from minicondor.jobs.event_fields import attributes
from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.universes import traits_of
from minicondor.protocol.ads import MACHINE, QueryAds
from minicondor.protocol.late_jobs import QueryFactories
from minicondor.protocol.message import Request
from minicondor.protocol.queue import QueryHistory, QueryQueue, Selection
from minicondor.runtime.executor import Work
from minicondor.sandbox.environment import environment
from minicondor.sim.pool import SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.why.own_pool import why

from .dags import problems_of_dags, problems_of_order
from .draw import POOL_LOG

R = TypeVar("R")

GRACE = 120.0
"""Seconds without a fault in which a pool must have put its runs right."""


class ViolationError(Exception):
    pass


@dataclass(eq=False, slots=True)
class _Run:
    job: str
    ad: Ad
    size: int
    changed: float
    started: int = 0
    alive: int = 0
    killed: bool = False


@dataclass(slots=True)
class _Machine:
    has: Counter[str] = field(default_factory=Counter)
    """Its cores and its memory."""
    slots: dict[str, str] = field(default_factory=dict)
    used: Counter[str] = field(default_factory=Counter)


def _has_completed(job: Ad) -> bool:
    """It may have been removed since, if `leave_in_queue` had kept it."""
    return JobStatus.COMPLETED in (job.integer("JobStatus"), job.integer("LastJobStatus"))


def _endings_of(job: Ad) -> list[int]:
    """The final events that a job's log must hold."""
    terminated = [EventCode.TERMINATED] if _has_completed(job) else []
    aborted = [EventCode.ABORTED] if job["JobStatus"] == JobStatus.REMOVED else []
    return [*terminated, *aborted] if job.string("UserLog") or "DAGManNodesLog" in job else []


class Watcher:
    def __init__(self, pool: SimulatedPool) -> None:
        """Make it before any job is submitted."""
        self._pool = pool
        self._machines: defaultdict[str, _Machine] = defaultdict(_Machine)
        for slot in pool.call(QueryAds(MACHINE)):
            has = {name: slot.integer(name) for name in ("Cpus", "Memory")}
            self._machines[slot.string("Machine")].has.update(has)
        self._runs: dict[tuple[str, int, str], _Run] = {}
        """By job, JobRunCount and first claim. A count that was never saved is used again."""
        self._live: dict[_Run, None] = {}
        self._problem: str | None = None
        self.calm_since: float | None = 0.0
        """When the last fault ended; None during one."""
        self._processes: dict[str, tuple[_Run, _Machine, str, Counter[str]]] = {}
        """By claim id: the run, the machine, the slot and what the process takes there."""
        pool.world.on_spawn, pool.world.on_exit = self._spawned, self._exited

    def check(self) -> None:
        """Call this whenever the pool is at rest."""
        now = self._pool.time
        if self.calm_since is not None and now > self.calm_since + GRACE:
            old = [run for run in self._live if now > run.changed + GRACE]
            for run in old:
                if run.killed or run.started < run.size:
                    self._fail(f"only a part of gang {run.job} runs")
            for job, count in Counter(run.job for run in old).items():
                if count > 1:
                    self._fail(f"job {job} runs twice at once")
        if self._problem:
            raise ViolationError(self._problem)

    def _fail(self, problem: str) -> None:
        self._problem = self._problem or problem

    def _spawned(self, startd: str, work: Work) -> None:
        job = work.stage.job
        variables = environment(self._pool.config, work.stage, work.slot, "", "")
        together = traits_of(job).procs_are_one_job
        name = format_id((job.integer("ClusterId"), 0 if together else job.integer("ProcId")))
        size = int(variables.get("_CONDOR_NPROCS", 1))
        first = work.stage.gang.head_claim_id if work.stage.gang else work.stage.claim_id
        run = self._runs.setdefault(
            (name, job.integer("JobRunCount"), first), _Run(name, job, size, 0)
        )
        run.started, run.alive, run.changed = run.started + 1, run.alive + 1, self._pool.time
        self._live[run] = None
        if job.integer("DeferralTime") > self._pool.world.now():
            self._fail(f"job {name} started before its deferral time")
        if run.started > size:
            self._fail(f"a node of job {name} started twice in one run")

        if not traits_of(job).takes_slot:
            self._processes[work.stage.claim_id] = run, _Machine(), "", Counter()
            return
        slot, node = variables["_CONDOR_SLOT"], work.slot.string("Machine")
        machine = self._machines[node]
        if slot in machine.slots:
            self._fail(f"{slot}@{node} runs both {machine.slots[slot]} and {name}")
        assigned = variables.get("_CONDOR_AssignedGPUs", "").split(",")
        gpus = assigned if job.integer("RequestGPUs") else []
        takes = Counter(gpus) + Counter({n: job.integer(f"Request{n}") for n in ("Cpus", "Memory")})
        machine.slots[slot] = name
        machine.used.update(takes)
        for resource, used in machine.used.items():
            if used > machine.has.get(resource, 1):
                self._fail(f"{node} is over-committed in {resource} by job {name}")

        self._processes[work.stage.claim_id] = run, machine, slot, takes

    def _exited(self, claim_id: str, exit_: Exit) -> None:
        run, machine, slot, takes = self._processes.pop(claim_id)
        machine.slots.pop(slot, None)
        machine.used.subtract(takes)
        run.alive, run.changed = run.alive - 1, self._pool.time
        run.killed |= exit_.by_signal
        run.started -= is_checkpoint(run.ad, exit_)
        if not run.alive:
            del self._live[run]

    def check_end(self, can_run: Mapping[JobId, bool]) -> None:
        """For a pool that has had the time to finish."""
        queues = self._ask(QueryQueue(Selection()))
        queued = {id_of(ad): ad for _, its in queues for ad in its.jobs}
        history = [ad for _, its in self._ask(QueryHistory(Selection())) for ad in its]
        records = Counter(map(id_of, history))
        ads, endings = {id_of(ad): ad for ad in history} | queued, self._endings()
        unmade = self._check_factories({job: can_run[job] for job in can_run.keys() - ads}, ads)
        # Every job that a DAG has queued can run, and no step knows which those are.
        nodes = {job: True for job, ad in ads.items() if "DAGManJobId" in ad}
        of_dags = {cluster for cluster, _ in nodes}
        can_run = {job: it for job, it in can_run.items() if job[0] not in of_dags} | nodes
        for job, possible in can_run.items():
            if job in unmade:
                continue
            if job in queued and (possible or queued[job]["JobStatus"] != JobStatus.IDLE):
                status = JobStatus(queued[job].integer("JobStatus")).name.lower()
                raise ViolationError(f"job {format_id(job)} could run, but is still {status}")
            expected = _endings_of(ads[job]) if job in ads else None
            if records[job] != int(job not in queued) or endings[job] != expected:
                raise ViolationError(
                    f"job {format_id(job)} has {records[job]} history record(s) "
                    f"and {len(endings[job])} final event(s)"
                )
        self._check_whole(ad for ad in history if _has_completed(ad))
        self._check_dags(ads)
        self._check_slots()
        for schedd, queue in queues:
            for job in filter(can_run.__contains__, map(id_of, queue.jobs)):
                self._check_cause(job, schedd)

    def _ask(self, request: Request[R]) -> list[tuple[str, R]]:
        """Each schedd, with its answer."""
        return [(each, self._pool.call(request, each)) for each in schedds(self._pool.config)]

    def _check_factories(self, absent: Mapping[JobId, bool], ads: Mapping[JobId, Ad]) -> set[JobId]:
        """Of the jobs that are in neither queue nor history, find those rightly never made."""
        logs = self._event_logs()
        own = (LogReader(path).feed(bytes(log)) for path, log in logs if path != POOL_LOG)
        events = [event for log in own for event in log if event.proc == WHOLE_CLUSTER]
        removals = [event for event in events if event.code == EventCode.CLUSTER_REMOVE]
        made = {event.cluster: attributes(event)["NextProcId"] for event in removals}
        factories = self._ask(QueryFactories(Selection()))
        alive = {ad.integer("ClusterId"): schedd for schedd, its in factories for ad in its}
        if (
            len(made) < len(removals)
            or {event.cluster for event in events} - {*alive} != made.keys()
        ):
            raise ViolationError("a factory has ended without exactly one event 036")
        for cluster, count in made.items():
            if sum(job[0] == cluster for job in ads) != count:
                raise ViolationError(f"factory {cluster} has not made the {count} jobs it logged")
        for job, possible in sorted(absent.items()):
            if job[0] in alive and possible:
                raise ViolationError(f"job {format_id(job)} could run, but is not materialized")
            if job[0] in alive:
                self._check_cause(job, alive[job[0]])
        return {job for job in absent if job[0] in alive or job[0] in made}

    def _check_dags(self, ads: Mapping[JobId, Ad]) -> None:
        problems = list(problems_of_dags(ads.values()))
        for path, log in self._event_logs():
            if path.endswith(".nodes.log"):
                problems += problems_of_order(LogReader(path).feed(bytes(log)), ads)
        if problems:
            raise ViolationError(problems[0])

    def _event_logs(self) -> list[tuple[str, bytearray]]:
        """The simulated disk also has a DAG's files of other kinds."""
        files = self._pool.world.disk.event_logs.items()
        return [(path, data) for path, data in files if ".dag" not in path or path.endswith(".log")]

    def _endings(self) -> defaultdict[JobId, list[int]]:
        endings: defaultdict[JobId, list[int]] = defaultdict(list)
        for path, log in self._event_logs():
            # A reconfig may have begun the EVENT_LOG late, so it need only repeat nothing.
            found = defaultdict(list) if path == POOL_LOG else endings
            for event in LogReader(path).feed(bytes(log)):
                if event.code in (EventCode.TERMINATED, EventCode.ABORTED):
                    found[event.cluster, event.proc].append(event.code)
            if path == POOL_LOG and any(len(set(codes)) < len(codes) for codes in found.values()):
                raise ViolationError("the EVENT_LOG has a job's ending twice")
        return endings

    def _check_cause(self, job: JobId, schedd: str) -> None:
        session = SimulatedSession(self._pool)
        session.schedd = schedd
        with self._pool.sources():
            answer = why(session, job)
        if not answer.never:
            raise ViolationError(
                f"job {format_id(job)} can never run, but mc_why says: {answer.summary}"
            )

    def _check_whole(self, completed: Iterable[Ad]) -> None:
        whole = {key[:2] for key, run in self._runs.items() if run.started == run.size}
        for ad in completed:
            if (format_id(id_of(ad)), ad.integer("JobRunCount")) not in whole:
                raise ViolationError(f"job {format_id(id_of(ad))} completed without running whole")

    def _check_slots(self) -> None:
        if self._live:
            raise ViolationError(f"job {next(iter(self._live)).job} has left a process running")
        cores = 0
        for slot in self._pool.call(QueryAds(MACHINE)):
            if slot["State"] != "Unclaimed":
                raise ViolationError(f"a claim on {slot['Name']} has leaked")
            cores += slot.integer("Cpus")
        if cores != sum(machine.has["Cpus"] for machine in self._machines.values()):
            raise ViolationError(f"the collector lists {cores} free cores, which is not all")
