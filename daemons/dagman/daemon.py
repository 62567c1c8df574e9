"""Drives a DAG's state machine: gives it the news, and carries out its instructions.

With DAGMAN_USER_LOG_SCAN_INTERVAL, it works in HTCondor's cycles: each submits what is ready and
only then reads the log, so an edge costs two. With 0, it works whenever there is news.
"""

import signal
from contextlib import suppress

from minicondor.classad import Ad, Stored
from minicondor.dag import instructions as do
from minicondor.dag import log_events
from minicondor.dag.model import ScriptKind
from minicondor.dag.paths import DagPaths
from minicondor.dag.policy import LIMIT_ATTRIBUTES, Limits
from minicondor.dag.states import QUEUED, READY, ProcState
from minicondor.errors import UserError
from minicondor.events.records import DagEnded
from minicondor.jobs.codes import JobId, id_of
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.program import ProgramRuntime
from minicondor.states import require

from .debug_log import DebugLog
from .job_states import JobStateLog
from .journal import Journal
from .reports import Reports
from .scripts import Scripts
from .state import DagmanState
from .submitting import Submitting

RESTART = 3
"""The exit code that has the schedd start DAGMan again. So does any higher one."""
EXIT_CODE, ENDED_RUN = "DAG_ExitCode", "DAG_EndedRun"
"""In the job's ad: how the DAG ended, and the job's NumJobCompletions at the time."""

_FIRST_CYCLE = 1.0
_LOOK_AT_QUEUE = 5.0
"""Seconds between readings of the limits, if DAGMAN_QUEUE_UPDATE_INTERVAL is 0."""
_RETRY = 1.0
_LAG_PER_IDLE_JOB, _LAG_PER_EVENT = 0.0003, 0.002
"""Seconds. The first is far less than a job takes, so the pool does not run out of work."""
_PROVISIONED = (2, "ProvisionerState.PROVISIONING_COMPLETE")


class Dagman:
    def __init__(self, runtime: ProgramRuntime, state: DagmanState, debug_log: DebugLog) -> None:
        self._runtime = runtime
        self.state = state
        self._progress = progress = state.progress
        self._debug_log = debug_log
        paths = DagPaths(runtime.cwd, state.workflow.options)
        self._halt_file = paths.absolute(paths.beside("halt"))
        name = progress.dag.jobstate_log
        self.job_states = JobStateLog(runtime, state, name and paths.absolute(name))
        self.journal = Journal(runtime, state)
        logs = debug_log, self.job_states
        self._scripts = Scripts(runtime, state, self.journal, logs, self._act)
        self._submitting = Submitting(runtime, state, self.journal, logs, self._wake)
        self._reports = Reports(runtime, state, debug_log)
        self._next_cycle = Alarm(runtime, "cycle", self._cycle)
        self._limits_expire = Alarm(runtime, "read the limits again", self._look_again)
        self._next_try = Alarm(runtime, "try to end again", self._leave)
        if not progress.policy.scan_interval:
            runtime.watch([state.workflow.node_log, self._halt_file])
        runtime.program = self

    def start(self, attributes: dict[str, Stored]) -> None:
        """`attributes` are for the DAGMan job's ad."""
        progress, job = self._progress, self.state.workflow.job
        progress.limits = _limits_in(job, progress.limits)
        self._reports.publish(
            attributes | dict(zip(LIMIT_ATTRIBUTES, progress.limits, strict=True))
        )
        self._reports.draw()
        self._next_cycle.set(_FIRST_CYCLE if progress.policy.scan_interval else 0)
        self._act()

    def check(self) -> None:
        progress = self._progress
        require(not progress.instructions, "DAGMan has carried out every instruction")
        jobs = sum(len(run.jobs) for run in progress.runs.values())
        require(jobs == progress.procs.total(), "DAGMan's count of jobs is right")
        for name, run in progress.runs.items():
            require(bool(run.jobs) == (run.state is QUEUED), f"node {name} has jobs while queued")

    # News

    @property
    def allowed_lag(self) -> float:
        """While events come fast and many jobs wait their turn, the log is read in batches."""
        idle, events = self._progress.procs[ProcState.IDLE], self.state.journal.last_batch
        return min(_LAG_PER_IDLE_JOB * idle, _LAG_PER_EVENT * events)

    def files_changed(self) -> None:
        self._wake()

    def script_ended(self, key: int, result: int, trouble: str) -> None:
        self._scripts.ended(key, result, trouble)
        self._wake()
        self._act()

    def signalled(self, number: int) -> None:
        if self._progress.exit_code is not None:
            return
        if number == signal.SIGUSR1:
            self._debug_log.say("Received SIGUSR1")
            self.journal.tell("removed")
            self._wake()
            self._act()
        else:  # The lock file stays, and the next DAGMan goes on from it.
            self._reports.publish()
            self._debug_log.exit(RESTART)

    # Cycles

    def _wake(self) -> None:
        if not self._progress.policy.scan_interval:
            self._next_cycle.within(0)

    def _look_again(self) -> None:
        if self._progress.counts[READY] or self._progress.provisioner:
            self._wake()

    def _cycle(self) -> None:
        progress, interval = self._progress, self._progress.policy.scan_interval
        if progress.exit_code is not None:
            return
        before = self._activity()
        try:
            has_grown = self.journal.has_grown()
            if has_grown and not interval:
                self.journal.read()
            self._ask_queue()
            self._carry_out()
            if self._submitting.submit_ready():
                self._wake()
            if has_grown and interval:
                self.journal.read()
        except UserError as error:
            self._debug_log.say(f"ERROR: {error}")
            progress.broke(f"DAG Abort: {error}")
        is_idle = progress.is_at_rest and not self._scripts.running(ScriptKind.PRE)
        if self.state.is_halted and is_idle and not progress.is_stopping:
            self.journal.tell("halted")
            self._wake()
        if interval:
            self._next_cycle.set(interval)
        if progress.instructions or self._activity() != before:
            self._act()
        self._debug_log.flush()

    def _activity(self) -> object:
        """What differs after any cycle in which something has happened."""
        progress = self._progress
        counts = *progress.counts.values(), len(progress.ready.heap)
        return self.state.journal.events_read, self.state.is_halted, progress.limits, counts

    def _ask_queue(self) -> None:
        """Follow mc_qedit's changes to the limits, and see whether the provisioner is ready."""
        progress = self._progress
        if self._limits_expire.due is None:
            own = self._queued(id_of(self.state.workflow.job), LIMIT_ATTRIBUTES)
            progress.limits = _limits_in(own, progress.limits)
            self._limits_expire.set(progress.policy.update_interval or _LOOK_AT_QUEUE)
        for job in progress.runs[progress.provisioner.name].jobs if progress.provisioner else ():
            if self._queued(job, ("ProvisionerState",)).eval("ProvisionerState") in _PROVISIONED:
                self.journal.tell("provisioned")

    def _queued(self, job: JobId, attributes: tuple[str, ...]) -> Ad:
        with suppress(UserError, IndexError):
            return self._runtime.call(QueryQueue(Selection((job,)), attributes)).jobs[0]
        return Ad()

    # Instructions

    def _act(self) -> None:
        self._carry_out()
        if self._progress.exit_code is None:
            self._reports.changed()
        self._debug_log.flush()

    def _carry_out(self) -> None:
        progress = self._progress
        while progress.instructions:
            self._obey(progress.instructions.popleft())
        if progress.exit_code is None:
            is_halted = self._runtime.files.exists(self._halt_file)
            if is_halted != self.state.is_halted:
                self.state.is_halted = is_halted
                self._debug_log.say(f"DAG going {'to' if is_halted else 'from'} halted state")
            self._scripts.start_waiting()

    def _obey(self, instruction: do.Instruction) -> None:
        match instruction:
            case do.RunScript(node, kind):
                self._scripts.add(node, kind)
            case do.RemoveJobs(node, reason):
                self._submitting.remove_jobs_of(node, reason)
            case do.LogSkip(node):
                self._progress.made_up += 1
                self.journal.log((0, self._progress.made_up), log_events.pre_skipped(node))
            case do.Save(node):
                self._reports.write_save_point(node)
            case do.Rescue():
                self._debug_log.failures(self._progress)
                self._reports.write_rescue()
            case do.Stop(reason):
                self._debug_log.say("Aborting DAG...", reason)
                self._scripts.kill_all()
                self._submitting.remove_all(reason)
            case do.Exit(code):
                self._finish(code)
            case _:
                self._debug_log.tell(instruction, self._progress)
                self.job_states.tell(instruction)

    def _finish(self, code: int) -> None:
        progress = self._progress
        self._scripts.kill_all()
        if progress.procs.total():
            self._submitting.remove_all("DAG is exiting.")
        if not code:
            self._debug_log.say("All jobs Completed!")
        self._reports.write_last()
        self.job_states.internal(f"DAGMAN_FINISHED {code}")
        path = [(name, tuple(progress.runs[name].clusters)) for name in progress.critical_path()]
        workflow = self.state.workflow
        self._runtime.emit(DagEnded(id_of(workflow.job), workflow.options.dags[0], code, path))
        self._leave()

    def _leave(self) -> None:
        """The lock file goes only once the schedd has saved the end, so no DAG runs twice."""
        code, job = self._progress.exit_code or 0, self.state.workflow.job
        ending: dict[str, Stored] = {EXIT_CODE: code, ENDED_RUN: job.integer("NumJobCompletions")}
        if code >= RESTART:  # It comes from ABORT-DAG-ON, and is no request to be restarted.
            ending["OnExitRemove"] = True
        if not self._reports.publish(ending):
            self._next_try.set(_RETRY)
            return
        with suppress(OSError):
            self._runtime.files.remove(self.state.journal.lock)
        self._debug_log.exit(code)


def _limits_in(job: Ad, otherwise: Limits) -> Limits:
    return Limits(*map(job.integer, LIMIT_ATTRIBUTES, otherwise))
