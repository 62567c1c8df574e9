"""Runs the STARTD_CRON jobs at their times, and hands the machine what they print."""

from minicondor.classad import Ad, evaluate, is_true
from minicondor.classad.long_listing import printed_attributes
from minicondor.config import Config
from minicondor.config.cron import CronJob, Mode, cron_jobs
from minicondor.events.records import ScriptFailed
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.interface import Runtime
from minicondor.runtime.scripts import Script, ScriptEnded, ScriptPrinted

from .machine import Machine
from .reports import Report

_LEAST_PAUSE = 1.0


class Cron:
    def __init__(self, runtime: Runtime, config: Config, begun: set[str], machine: Machine) -> None:
        """`begun` is this part's state: the jobs that have had their first turn."""
        self._runtime = runtime
        self._config = config
        self._begun = begun
        self._machine = machine
        self._next_run: Alarms[str] = Alarms(runtime, "run a cron job", self._run)
        runtime.serve({ScriptPrinted: self._printed})
        runtime.serve({ScriptEnded: self._ended})

    @property
    def _jobs(self) -> dict[str, CronJob]:
        return cron_jobs(self._config)[0]

    def configure(self) -> None:
        """Begin the jobs that are new in the config, and drop those that have left it."""
        for name in sorted(self._begun - self._jobs.keys()):
            self._begun.remove(name)
            self._next_run.cancel(name)
            self._runtime.stop_script(name)
            self._machine.drop_reports(name)
        for name, job in self._jobs.items():
            if job.mode is not Mode.ON_DEMAND and (name not in self._begun or job.reruns):
                self._run(name)
            elif job.mode is Mode.PERIODIC:
                self._next_run.within(name, job.period)
            self._begun.add(name)

    def _run(self, name: str) -> None:
        job = self._jobs[name]
        is_due = job.condition is None or is_true(evaluate(job.condition, self._machine.ad))
        if is_due:
            if job.kills:
                self._runtime.stop_script(name)
            if not self._runtime.run_script(Script(name, job.command, job.environment, job.folder)):
                return
        if job.mode is Mode.PERIODIC or (job.mode is Mode.WAIT_FOR_EXIT and not is_due):
            self._next_run.set(name, max(job.period, _LEAST_PAUSE))

    def _printed(self, message: ScriptPrinted) -> None:
        """An ad replaces the last that had the same `-TAG`. No output replaces nothing."""
        job, lines = self._jobs.get(message.name), message.lines
        if job and (printed := printed_attributes(job.prefix + line for line in lines)):
            words = lines[-1][1:].split() if lines[-1].startswith("-") else []
            tag = words[0] if words and ":" not in words[0] else ""
            report = Report(Ad(printed), job.slots)
            self._machine.take_report(message.name, tag, report, f"{job.prefix}LastUpdate")

    def _ended(self, message: ScriptEnded) -> None:
        if message.trouble:
            self._runtime.emit(ScriptFailed(message.name, message.trouble))
        job = self._jobs.get(message.name)
        if job and job.mode is Mode.WAIT_FOR_EXIT:
            self._next_run.set(message.name, max(job.period, _LEAST_PAUSE))
