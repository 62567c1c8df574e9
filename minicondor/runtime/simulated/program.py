"""A program's Runtime in a simulated world. Its scripts take no time, and are not run."""

import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.events.records import DaemonEvent
from minicondor.jobs.codes import format_id, id_of
from minicondor.jobs.words import job_arguments, job_environment
from minicondor.protocol.message import Refusal, Refused, Request
from minicondor.protocol.queue import Submit

from ..alarm import Alarm, Alarms, K, SetAlarm, Timer
from ..program import Launch, ProgramRuntime, R, ScriptRun
from .files import SimulatedFiles
from .node_results import NodeResults
from .world import World


@dataclass(slots=True)
class SavedProgram:
    """A program as a copy of its pool needs it."""

    job: Ad
    state: object = None
    alarms: list[SetAlarm] = field(default_factory=list)


class SimulatedProgramRuntime(ProgramRuntime):
    has_job_files = False
    pid = 0

    def __init__(
        self,
        world: World,
        job: Ad,
        config: Config,
        answer: Callable[[object], object],
        on_exit: Callable[[int], None],
    ) -> None:
        """`answer` is the schedd's."""
        super().__init__()
        self.arguments, self.config = job_arguments(job), config
        self.environ = {**job_environment(job), "CONDOR_ID": format_id(id_of(job))}
        self.user, self.cwd = job.string("Owner"), job.string("Iwd")
        self.files = SimulatedFiles(world.disk)
        self._world = world
        self._job = job
        self._answer = answer
        self._on_exit = on_exit
        self._results = NodeResults(job)
        self._watched: Sequence[str] = ()
        self._is_gone = False
        self._signals: Alarms[int] = Alarms(self, "signal", self._signalled)
        self._look = Alarm(self, "files changed", self._files_changed)
        self._scripts: Alarms[tuple[int, int]] = Alarms(self, "script's end", self._script_ended)

    def start(self, launch: Launch) -> None:
        Alarm(self, "start", lambda: launch(self, None)).set(0)

    def restore(self, launch: Launch, saved: SavedProgram) -> None:
        launch(self, saved.state)
        self._world.loop.restore(self, saved.alarms, keep_order=True)

    def saved(self) -> SavedProgram:
        return SavedProgram(self._job, self.program and self.program.state, self.set_alarms())

    def signal(self, number: int) -> bool:
        """Say whether the program catches the signal."""
        if is_caught := number in (signal.SIGUSR1, signal.SIGTERM):
            self._signals.set(int(number), 0)
        return is_caught

    def stop(self) -> None:
        self._is_gone = True
        self.watch(())
        self.cancel_alarms()

    def _signalled(self, number: int) -> None:
        if self.program:
            self.program.signalled(number)

    def _files_changed(self) -> None:
        if self.program:
            self.program.files_changed()

    def _script_ended(self, ending: tuple[int, int]) -> None:
        if self.program:
            self.program.script_ended(*ending, "")

    def now(self) -> float:
        return self._world.now()

    def set_timer(self, delay: float, ring: Callable[[K], object], key: K) -> Timer:
        loop = self._world.loop
        timer = loop.at(loop.seconds + delay, ring, key) if delay > 0 else loop.soon(ring, key)
        if self._is_gone:
            timer.cancel()
        return timer

    def call(self, request: Request[R]) -> R:
        clusters = request.clusters if isinstance(request, Submit) else ()
        for cluster in clusters:
            self._results.give_to(cluster.ad)
        answer = self._answer(request)
        if isinstance(answer, Refusal):
            raise Refused(answer.reason)
        if clusters and self._world.on_node_queued:
            self._world.on_node_queued(clusters)
        return cast(R, answer)

    def emit(self, event: DaemonEvent) -> None:
        self._world.record("dagman", event)

    def watch(self, paths: Sequence[str]) -> None:
        watchers = self._world.disk.watchers
        for path in self._watched:
            watchers.pop(path, None)
        self._watched = paths
        watchers.update(dict.fromkeys(paths, lambda: self._look.within(0)))

    def run_script(self, key: int, run: ScriptRun) -> None:
        self._scripts.set((key, self._results.of_script(run)), 0)

    def kill_scripts(self) -> None:
        for key in list(self._scripts.timers):
            self._scripts.cancel(key)

    def exit(self, code: int) -> None:
        self._on_exit(code)
