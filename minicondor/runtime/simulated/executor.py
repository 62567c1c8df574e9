"""Simulated jobs: they take time and exit, and touch no files.

A job runs for +SimRunTime seconds, else for as long as its `sleep` would, else for no time. It
exits with +SimExitCode, else with 1 if it is `false`, else with 0. Any signal ends it at once.
It uses +SimMemoryUsage MiB, +SimDiskUsage KiB and +SimCpusUsage cores, which are evaluated each
time that it is measured. With a `checkpoint_exit_code`, it checkpoints every +SimCheckpointInterval
seconds, and after an eviction goes on from the last checkpoint.
A scheduler-universe job of `condor_dagman` is a DAGMan, and really runs its DAG.
"""

import math
import re
import signal
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs.checkpoints import checkpoint_exit, checkpoints_itself, checkpoints_taken
from minicondor.jobs.endings import Exit, Failure
from minicondor.jobs.universes import traits_of
from minicondor.jobs.usage import Usage
from minicondor.jobs.words import job_arguments, job_environment
from minicondor.sandbox import failures
from minicondor.sandbox.transfer import Outputs, Transfer, transfers_files

from ..alarm import Alarms
from ..executor import ExecutorListener, RankConduct, Work
from ..interface import Runtime
from .world import Process, World

if TYPE_CHECKING:
    from .program import SimulatedProgramRuntime

_SLEEP_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SILENT_RANK = RankConduct()
_USES = ("SimMemoryUsage", "SimDiskUsage", "SimCpusUsage")


class SimulatedExecutor:
    """It plans transfers and reads arguments as a live one does, so a mistake holds the job."""

    def __init__(
        self, world: World, runtime: Runtime, config: Config, listener: ExecutorListener
    ) -> None:
        self._world = world
        self._name = name = runtime.name
        self._runtime = runtime
        self._config = config
        self._listener = listener
        self._processes = world.state.processes.setdefault(name, {})
        self._ends: Alarms[str] = Alarms(runtime, "job's end", self._run_out)
        for key in [key for key in world.state.programs if key in self._processes]:
            saved = world.state.programs.pop(key)
            self._program(key, saved.job).restore(world.launch_dagman, saved)

    def stage(self, work: Work) -> None:
        claim_id = work.stage.claim_id
        try:
            if transfers_files(work.stage.job, work.slot):
                with failures.transferring_input():
                    self._transfer(work).inputs()
        except failures.FailedError as failed:
            self._later(self._listener.finished, claim_id, 0, failed.on(work.slot))
        else:
            self._later(self._listener.staged, claim_id, self._scratch(claim_id), 0)

    def spawn(self, work: Work) -> Failure | None:
        job, claim_id = work.stage.job, work.stage.claim_id
        try:
            process = _process_of(job)
            job_environment(job)
        except UserError as error:
            return failures.unreadable_launch(error).on(work.slot)
        self._processes[claim_id] = process
        if _is_dagman(job) and self._world.jobs_end:
            process.left = math.inf
            self._program(claim_id, job).start(self._world.launch_dagman)
        self.resume(claim_id)
        if self._world.on_spawn:
            self._world.on_spawn(self._name, work)
        return None

    def signal(self, claim_id: str, number: int) -> None:
        program = self._world.programs.get(claim_id)
        if not (program and program.signal(number)):
            self._end(claim_id, int(number), by_signal=True)

    def suspend(self, claim_id: str) -> None:
        if (due := self._ends.due(claim_id)) is not None:
            self._processes[claim_id].left = round(due - self._world.now(), 6)
            self._ends.cancel(claim_id)

    def resume(self, claim_id: str) -> None:
        process = self._processes.get(claim_id)
        if process and math.isfinite(process.left) and self._world.jobs_end:
            # Even a job of no length waits its turn behind the timers of this instant.
            self._ends.within(claim_id, max(process.left, 1e-9))

    def end_in(self, claim_id: str, seconds: float) -> None:
        """Have a process end after so much more time, whatever its ad says."""
        if process := self._processes.get(claim_id):
            process.left = seconds
            self._ends.cancel(claim_id)
            self.resume(claim_id)

    def measure(self, work: Work) -> None:
        job = work.stage.job
        if self._world.jobs_end and any(name in job for name in _USES):
            memory, disk, cpus = (min(max(job.number(name), 0), 2**40) for name in _USES)
            seconds = self._world.now() - job.integer("JobCurrentStartDate")
            usage = Usage(1024 * int(memory), int(disk), cpus * seconds, 0.0, cpus or None)
            self._later(self._listener.measured, work.stage.claim_id, usage)

    def save_checkpoint(self, work: Work) -> None:
        self._later(self._listener.saved, work.stage.claim_id, 0, None)

    def finish(self, work: Work, outputs: Outputs, exit_: Exit | None) -> None:
        failure = None
        try:
            if outputs is not Outputs.NOTHING and transfers_files(work.stage.job, work.slot):
                with failures.transferring_output():
                    self._transfer(work).outputs(outputs, (), exit_)
        except failures.FailedError as failed:
            failure = failed.on(work.slot)
        self._later(self._listener.finished, work.stage.claim_id, 0, failure)

    def stop_transfers(self, claim_id: str) -> None:
        """A simulated transfer takes no time."""

    def forget(self, claim_id: str) -> None:
        """Nothing outlasts a simulated process."""

    def kill_all(self) -> None:
        """The startd has died, and its jobs die with it."""
        for claim_id in self._world.state.processes.pop(self._name):
            if program := self._world.programs.pop(claim_id, None):
                program.stop()
            if self._world.on_exit:
                self._world.on_exit(claim_id, Exit(signal.SIGKILL, True, self._world.now()))

    def _run_out(self, claim_id: str) -> None:
        if self._world.jobs_end:
            self._end(claim_id, self._processes[claim_id].exit_code, by_signal=False)

    def _end(self, claim_id: str, code: int, *, by_signal: bool) -> None:
        """End a process. It is not in `_processes` if it began in a live pool that was copied."""
        exit_ = Exit(code, by_signal, self._world.now())
        self._ends.cancel(claim_id)
        if program := self._world.programs.pop(claim_id, None):
            program.stop()
        if self._processes.pop(claim_id, None) and self._world.on_exit:
            self._world.on_exit(claim_id, exit_)
        self._later(self._listener.exited, claim_id, exit_, _SILENT_RANK)

    def _program(self, key: str, job: Ad) -> "SimulatedProgramRuntime":
        from .program import SimulatedProgramRuntime

        exit_ = partial(self._end, key, by_signal=False)
        made = SimulatedProgramRuntime(self._world, job, self._config, self._runtime.answer, exit_)
        self._world.programs[key] = made
        return made

    def _later(self, report: Callable[..., None], *arguments: object) -> None:
        self._world.loop.ready.append((_call, (report, arguments)))

    def _scratch(self, claim_id: str) -> str:
        return f"/execute/{self._name}/dir_{claim_id[:8]}"

    def _transfer(self, work: Work) -> Transfer:
        stage = work.stage
        return Transfer(stage.job, work.slot, self._scratch(stage.claim_id), stage.spool)


def _call(call: tuple[Callable[..., None], tuple[object, ...]]) -> None:
    report, arguments = call
    report(*arguments)


def _is_dagman(job: Ad) -> bool:
    is_named = job.string("Cmd").endswith("condor_dagman")
    return is_named and not traits_of(job).has_starter and "SimRunTime" not in job


def _process_of(job: Ad) -> Process:
    program, arguments = job.string("Cmd").rpartition("/")[2], job_arguments(job)
    seconds = job.number("SimRunTime", _sleep_time(arguments) if program == "sleep" else 0.0)
    if "SimCheckpointInterval" in job and checkpoints_itself(job):
        interval = max(job.number("SimCheckpointInterval", math.inf), 1.0)
        if taken := checkpoints_taken(job):
            seconds -= interval * taken
        if seconds > interval:
            return Process(checkpoint_exit(job).code, interval)
    # Otherwise a job that is started again and again would stop the clock.
    if job.integer("JobRunCount") > 1 or "CheckpointNumber" in job:
        seconds = max(seconds, 1.0)
    return Process(job.integer("SimExitCode", int(program == "false")) % 256, seconds)


def _sleep_time(arguments: Sequence[str]) -> float:
    """As sleep(1) reads them: the sum of numbers, each with an optional unit."""
    times = (re.fullmatch(r"(\d+\.?\d*|\.\d+|inf(?:inity)?)([smhd]?)", word) for word in arguments)
    return sum(float(time[1]) * _SLEEP_UNITS[time[2]] for time in times if time)
