"""Runs the nodes' PRE, POST and HOLD scripts, within their limits, and again when they defer."""

import posixpath
from collections import deque
from collections.abc import Callable

from minicondor.dag import log_events
from minicondor.dag.model import NodeKind, ScriptKind
from minicondor.dag.script_macros import Facts, script_command
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.program import ProgramRuntime, ScriptRun

from .debug_log import DebugLog
from .job_states import JobStateLog
from .journal import Journal
from .state import DagmanState, ScriptOf

_LEAST_DEFERRAL = 0.1


class Scripts:
    def __init__(
        self,
        runtime: ProgramRuntime,
        state: DagmanState,
        journal: Journal,
        logs: tuple[DebugLog, JobStateLog],
        on_due: Callable[[], None],
    ) -> None:
        """`on_due` is called when a deferred script is waiting again."""
        self._runtime = runtime
        self._dagman = state
        self._state = state.scripts
        self._progress = state.progress
        self._journal = journal
        self._debug_log, self._job_states = logs
        self._on_due = on_due
        self._deferred: Alarms[ScriptOf] = Alarms(runtime, "run a deferred script", self._is_due)

    def add(self, node: str, kind: ScriptKind) -> None:
        self._state.waiting.setdefault(kind, deque()).append(node)

    def start_waiting(self) -> None:
        limits = self._progress.limits
        most = {
            ScriptKind.PRE: limits.pre,
            ScriptKind.POST: limits.post,
            ScriptKind.HOLD: limits.hold,
        }
        for kind, waiting in self._state.waiting.items():
            while waiting and not (0 < most[kind] <= self.running(kind)):
                is_final = self._progress.dag.nodes[waiting[0]].kind is NodeKind.FINAL
                if kind is ScriptKind.PRE and self._dagman.is_halted and not is_final:
                    break
                self._start(waiting.popleft(), kind)

    def running(self, kind: ScriptKind) -> int:
        return sum(each is kind for _, each in self._state.running.values())

    def ended(self, key: int, result: int, trouble: str) -> None:
        node, kind = self._state.running.pop(key)
        script = self._progress.dag.nodes[node].scripts[kind]
        if trouble:
            self._debug_log.say(f"ERROR: cannot run the {kind} script of node {node}: {trouble}")
        if result == script.defer_status:
            self._debug_log.say(
                f"Deferring {kind} script of Node {node} for {script.defer_seconds} seconds"
            )
            self._state.deferrals[node, kind] += 1
            self._deferred.set((node, kind), max(script.defer_seconds, _LEAST_DEFERRAL))
        elif kind is ScriptKind.PRE:
            self._journal.tell("pre_ended", node, result)
        elif kind is ScriptKind.POST:
            cluster, proc = self._progress.runs[node].last_job
            job = cluster, 0 if cluster else proc
            self._journal.log(job, log_events.post_script_ended(node, result))

    def kill_all(self) -> None:
        self._runtime.kill_scripts()
        self._state.running.clear()
        self._state.waiting.clear()
        for key in list(self._deferred.timers):
            self._deferred.cancel(key)

    def _is_due(self, script: ScriptOf) -> None:
        self.add(*script)
        self._on_due()

    def _start(self, name: str, kind: ScriptKind) -> None:
        state, progress = self._state, self._progress
        node, run = progress.dag.nodes[name], progress.runs[name]
        dag_id = self._dagman.workflow.job.integer("ClusterId")
        words = script_command(
            Facts(node, run, progress.counts, int(progress.status), dag_id), kind
        )
        script = node.scripts[kind]._replace(words=tuple(words))
        folder = posixpath.join(self._runtime.cwd, node.folder)
        attempt = run.retry + state.deferrals[name, kind]
        self._debug_log.say(f"Running {kind} script of Node {name}...")
        self._job_states.script(name, kind, "STARTED", run.last_job[0])
        state.last_key += 1
        state.running[state.last_key] = name, kind
        self._runtime.run_script(
            state.last_key, ScriptRun(name, kind, attempt, run.result, script, folder)
        )
