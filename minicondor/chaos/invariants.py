"""What must hold of a simulated pool, whatever is done to it.

The checks look at the jobs' processes, the event log and the tools' answers, never at what a daemon
believes. Each daemon has a check of its own for that.
"""

import posixpath
import re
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
from minicondor.jobs.logged_event import LoggedEvent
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

R = TypeVar("R")

GRACE = 120.0
"""Seconds without a fault in which a pool must have put its runs right."""
_EVENTS = re.compile(rb"\d{3} \(|<c>")
"""How an event log starts, as text or as XML. The disk has a DAG's other files too."""

_Logs = Mapping[str, list[LoggedEvent]]
"""By path, the events in the jobs' own logs and in DAGs' nodes logs."""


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
    """The final events that a job's logs must hold, one log after the other."""
    terminated = [EventCode.TERMINATED] if _has_completed(job) else []
    aborted = [EventCode.ABORTED] if job["JobStatus"] == JobStatus.REMOVED else []
    names = filter(None, map(job.string, ("UserLog", "DAGManNodesLog")))
    return [*terminated, *aborted] * len(
        {posixpath.join(job.string("Iwd"), name) for name in names}
    )


def _endings_in(events: Iterable[LoggedEvent]) -> defaultdict[JobId, list[int]]:
    endings: defaultdict[JobId, list[int]] = defaultdict(list)
    for event in events:
        if event.code in (EventCode.TERMINATED, EventCode.ABORTED):
            endings[event.cluster, event.proc].append(event.code)
    return endings


def _check_dags(ads: Mapping[JobId, Ad], logs: _Logs) -> None:
    problems = list(problems_of_dags(ads.values()))
    for path in sorted(logs.keys() & {ad.string("DAGManNodesLog") for ad in ads.values()}):
        problems += problems_of_order(logs[path], ads)
    if problems:
        raise ViolationError(problems[0])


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
        ads, logs = {id_of(ad): ad for ad in history} | queued, self._read_logs()
        endings = _endings_in(event for log in logs.values() for event in log)
        absent = {job: can_run[job] for job in can_run.keys() - ads}
        unmade = self._check_factories(absent, ads, logs)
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
        _check_dags(ads, logs)
        self._check_slots()
        for schedd, queue in queues:
            for job in filter(can_run.__contains__, map(id_of, queue.jobs)):
                self._check_cause(job, schedd)

    def _ask(self, request: Request[R]) -> list[tuple[str, R]]:
        """Each schedd, with its answer."""
        return [(each, self._pool.call(request, each)) for each in schedds(self._pool.config)]

    def _check_factories(
        self, absent: Mapping[JobId, bool], ads: Mapping[JobId, Ad], logs: _Logs
    ) -> set[JobId]:
        """Of the jobs that are in neither queue nor history, find those rightly never made."""
        factories = self._ask(QueryFactories(Selection()))
        alive = {ad.integer("ClusterId"): schedd for schedd, its in factories for ad in its}
        made: dict[int, object] = {}
        for log in logs.values():
            events = [event for event in log if event.proc == WHOLE_CLUSTER]
            removals = [event for event in events if event.code == EventCode.CLUSTER_REMOVE]
            ended = {event.cluster for event in events} - alive.keys()
            if sorted(event.cluster for event in removals) != sorted(ended):
                raise ViolationError("a factory has ended without exactly one event 036")
            made |= {event.cluster: attributes(event)["NextProcId"] for event in removals}
        for cluster, count in made.items():
            if sum(job[0] == cluster for job in ads) != count:
                raise ViolationError(f"factory {cluster} has not made the {count} jobs it logged")
        for job, possible in sorted(absent.items()):
            if job[0] in alive and possible:
                raise ViolationError(f"job {format_id(job)} could run, but is not materialized")
            if job[0] in alive:
                self._check_cause(job, alive[job[0]])
        return {job for job in absent if job[0] in alive or job[0] in made}

    def _read_logs(self) -> _Logs:
        """An EVENT_LOG is only checked for repeats, since a reconfig may have begun it late."""
        logs = {}
        for path, data in self._pool.world.disk.event_logs.items():
            events = LogReader(path).feed(bytes(data)) if _EVENTS.match(data) else []
            if not (events and events[0].text.startswith("Global JobLog")):
                logs[path] = events
            elif any(len(set(codes)) < len(codes) for codes in _endings_in(events).values()):
                raise ViolationError("the EVENT_LOG has a job's ending twice")
        return logs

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
