"""Plays a scenario on a simulated pool."""

import heapq
import io
import os
import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeVar

from minicondor.classad import parse
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.events.records import Logged, StatusChanged
from minicondor.jobs.codes import JobStatus
from minicondor.protocol.ads import MACHINE, QueryAds
from minicondor.protocol.message import Refused, Request, Unreachable
from minicondor.protocol.queue import NewCluster, Submit
from minicondor.runtime.simulated.disk import DATABASE
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scheduling import timer_bounds
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.sim.pool import SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.submit import read_submit_file
from minicondor.timeline.reading import Timeline, read_timeline
from minicondor.tools.captured import ToolOutput, run_tool
from minicondor.tools.locate import choose_schedd
from minicondor.why.diagnosis import Diagnoser

from .dag_step import DagStep
from .faults import Fault
from .job_settings import unread_settings
from .reading import CommandStep, Scenario, Step, SubmitStep
from .sizes import JobSize, note_sizes
from .swf import TraceJob
from .toml_values import blaming
from .trace_jobs import TraceJobs
from .waiting_step import LogHistory, WaitingSession

R = TypeVar("R")

_WHOLE_SLOTS = QueryAds(MACHINE, parse('SlotType != "Dynamic"'), ("TotalSlotCpus",))
_STRIDE = 600.0
"""Virtual seconds between reports of progress."""


class Ran(NamedTuple):
    command: CommandStep
    ended: float
    result: ToolOutput


@dataclass(frozen=True, slots=True)
class Playback:
    config: Config
    timeline: Timeline
    """Without its slots."""
    story: Sequence[Logged]
    diagnoses: Mapping[int, Cause]
    """By its place in the story, what `mc_why` would say of a job that an event turns down."""
    sizes: dict[str, JobSize]
    commands: Sequence[Ran]
    cores: int
    warnings: Sequence[str]

    def whole_timeline(self) -> Timeline:
        return read_timeline(self.story, EPOCH, EPOCH + self.timeline.duration)


def play(
    scenario: Scenario,
    config: Config,
    seed: int = 0,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Playback:
    with in_utc(), closing(pool_for(scenario, config, seed)) as pool:
        return Player(scenario, pool, progress).play()


def pool_for(scenario: Scenario, config: Config, seed: int) -> SimulatedPool:
    strict = scenario.check is not None and scenario.check.strict
    with blaming(scenario.path):
        return SimulatedPool(config, seed, scenario.latency, strict=strict)


@contextmanager
def in_utc() -> Iterator[None]:
    """Tools print local time, and a policy may read it."""
    zone = os.environ.get("TZ")
    os.environ["TZ"] = "UTC"
    time.tzset()
    try:
        yield
    finally:
        if zone is None:
            del os.environ["TZ"]
        else:
            os.environ["TZ"] = zone
        time.tzset()


def _run_step(session: SimulatedSession, command: CommandStep) -> ToolOutput:
    """With nothing on standard input, so that no step waits for the terminal."""
    stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO())
    try:
        return run_tool(session, command.words)
    finally:
        sys.stdin = stdin


class _Session(SimulatedSession):
    """Notes the size of each job, by whichever kind of step it comes."""

    def __init__(
        self,
        pool: SimulatedPool,
        user: str,
        cwd: str,
        sizes: dict[str, JobSize],
        traced: int | None,
    ) -> None:
        super().__init__(pool, user, cwd)
        self._sizes = sizes
        self._traced = traced
        self.trouble = ""
        """Why a request failed, if a fault was to blame."""

    def call(self, request: Request[R]) -> R:
        disk = self.pool.world.disk
        was_failing = disk.failing_until and disk.fails(DATABASE)
        try:
            answer = self.pool.call(request, self.daemon_for(request), copy=self._traced is None)
        except Unreachable:
            self.trouble = "the schedd was down or cut off"
            raise
        except Refused:
            self.trouble = "the schedd could not write its database" if was_failing else ""
            raise
        if isinstance(request, Submit):
            note_sizes(self._sizes, request.clusters, self.config, self._traced)
        return answer


class Player:
    def __init__(
        self,
        scenario: Scenario,
        pool: SimulatedPool,
        progress: Callable[[float], None] = lambda fraction: None,
    ) -> None:
        self._scenario = scenario
        self._pool = pool
        self._progress = progress
        self._cwd = os.path.dirname(scenario.path)
        self._history = LogHistory(pool)
        self._trace_jobs = TraceJobs(scenario.workload.submit, scenario.workload.multicore)
        self.sizes: dict[str, JobSize] = {}
        """Of each job that has been queued."""
        self._cores = 0
        self._warnings: dict[str, None] = {}
        self._commands: list[Ran | tuple[CommandStep, WaitingSession]] = []
        self._diagnoser = Diagnoser()
        self._diagnoses: dict[int, Cause] = {}
        pool.world.on_decision = self._diagnose
        pool.world.on_node_queued = lambda clusters: note_sizes(self.sizes, clusters, pool.config)
        jobs = scenario.workload.jobs
        self._horizon = scenario.until or max((j.submitted + j.run_time for j in jobs), default=0)

    def play(self) -> Playback:
        scenario = self._scenario
        self.begin()
        for act in heapq.merge(scenario.workload.jobs, scenario.steps, key=_moment):
            self._advance_to(_moment(act))
            self.take(act)
        end = self._drain() if scenario.until is None else scenario.until
        self._advance_to(end)
        return self.playback(end)

    def begin(self) -> None:
        self._rehearse()
        self._cores = sum(ad.integer("TotalSlotCpus") for ad in self._pool.call(_WHOLE_SLOTS))

    def take(self, act: Step | TraceJob) -> None:
        """Take a step now, whatever its time."""
        if isinstance(act, CommandStep):
            self._command(act)
        elif isinstance(act, Fault):
            with blaming(act.place):
                act.strike(self._pool)
        else:
            self._submit(act, for_real=True)

    def playback(self, end: float) -> Playback:
        story = self._pool.world.story
        del story[bisect_right(story, EPOCH + end, key=lambda logged: logged.time) :]
        return Playback(
            config=self._pool.config,
            timeline=read_timeline(story, EPOCH, EPOCH + end, with_slots=False),
            story=story,
            diagnoses=self._diagnoses,
            sizes=self.sizes,
            commands=[c if isinstance(c, Ran) else _wait(*c, end) for c in self._commands],
            cores=self._cores,
            warnings=list(self._warnings),
        )

    def _diagnose(self, logged: Logged, view: Any) -> None:
        world = self._pool.world
        if cause := self._diagnoser.behind(logged.event, view, world.now(), self._pool.config):
            self._diagnoses[len(world.story) - 1] = cause

    def _rehearse(self) -> None:
        """Find the mistakes in submit texts before time is spent."""
        for act in (*self._scenario.workload.jobs[:1], *self._scenario.steps):
            if isinstance(act, Fault):
                with blaming(act.place):
                    for name in act.names:
                        self._pool.find(name)
            elif not isinstance(act, CommandStep):
                self._submit(act, for_real=False)

    def _advance_to(self, moment: float) -> None:
        while True:
            stop = min(self._pool.time + _STRIDE, moment)
            self._pool.advance_to(stop)
            self._progress(min(stop / (self._horizon or 1), 1))
            if stop == moment:
                return

    def _submit(self, act: SubmitStep | DagStep | TraceJob, *, for_real: bool) -> None:
        if isinstance(act, SubmitStep | DagStep):
            place, traced = act.place, None
        else:
            place, traced = f"{self._scenario.workload.place}: submit", act.number
        session = _Session(self._pool, act.user, self._cwd, self.sizes, traced)
        try:
            with blaming(place), self._pool.sources():
                warnings = self._queue(act, session, for_real=for_real)
        except UserError:
            if not session.trouble:
                raise
            warnings = [f"jobs were not queued, as {session.trouble}"]
        self._warnings.update(dict.fromkeys(f"{place}: {warning}" for warning in warnings))

    def _queue(
        self, act: SubmitStep | DagStep | TraceJob, session: _Session, *, for_real: bool
    ) -> list[str]:
        if isinstance(act, DagStep):
            return act.submit(session) if for_real else list(act.rehearse(session))
        numbers = (lambda: session.call(NewCluster())) if for_real else count(1).__next__
        if isinstance(act, SubmitStep):
            if act.schedd:
                choose_schedd(act.schedd, session)
            clusters, warnings = read_submit_file(act.text, None, session, numbers)
            warnings = [*warnings, *(w for cluster in clusters for w in unread_settings(cluster))]
        else:
            clusters, warnings = self._trace_jobs.read(act, session, numbers)
        if for_real and clusters:
            warnings = [*warnings, *session.call(Submit(clusters))]
        return list(warnings)

    def _command(self, command: CommandStep) -> None:
        if command.tool == "wait":
            self._commands.append((command, WaitingSession(self._history, command.user, self._cwd)))
        else:
            session = _Session(self._pool, command.user, self._cwd, self.sizes, None)
            result = _run_step(session, command)
            self._commands.append(Ran(command, self._pool.time, result))

    def _drain(self) -> float:
        """Go on until every job has ended, or the rest are stuck. Return when that was."""
        negotiator, schedd = negotiator_policy(self._pool.config), schedd_policy(self._pool.config)
        patience = max(job.run_time for job in self._scenario.workload.jobs)
        patience += schedd.unused_claim_timeout
        patience += 4 * timer_bounds.until_start(schedd, negotiator)
        story, read, ended, last = self._pool.world.story, 0, 0, self._pool.time
        while ended < len(self.sizes) and self._pool.time < last + patience:
            self._advance_to(self._pool.time + _STRIDE)
            for time_, _, event in story[read:]:
                if isinstance(event, StatusChanged):
                    last = max(last, time_ - EPOCH)
                    if event.status in (JobStatus.COMPLETED, JobStatus.REMOVED):
                        ended += len(event.jobs)
            read = len(story)
        return last


def _moment(act: Step | TraceJob) -> float:
    return act.submitted if isinstance(act, TraceJob) else act.at


def _wait(command: CommandStep, session: WaitingSession, end: float) -> Ran:
    session.end = end
    result = _run_step(session, command)
    return Ran(command, session.time, result)
