"""Submits the nodes that are ready, and removes jobs."""

from collections.abc import Callable
from contextlib import suppress

from minicondor.classad import parse
from minicondor.dag import log_events
from minicondor.dag.loading import config_of
from minicondor.dag.model import Node, NodeKind
from minicondor.dag.node_job import InFolder, logged_ids, node_jobs
from minicondor.dag.paths import DagPaths
from minicondor.dag.states import ProcState
from minicondor.errors import UserError
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import WHOLE_CLUSTER
from minicondor.protocol.message import Refused, Unreachable
from minicondor.protocol.queue import Act, NewCluster, Selection, Submit
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.program import ProgramRuntime
from minicondor.submit.reading import Burst

from .debug_log import DebugLog, shown
from .job_states import JobStateLog
from .journal import Journal
from .state import DagmanState

_LEAST_AT_ONCE, _MOST_AT_ONCE = 8, 1000
"""So many jobs are sent to the schedd without waiting for those of further nodes."""


class _ClusterNumbers:
    """Those for one cycle. In a long burst they are reserved ever more at a time."""

    def __init__(self, runtime: ProgramRuntime, state: DagmanState) -> None:
        self._runtime = runtime
        self._progress = state.progress
        self._state = state.submitting
        self._reserved: list[int] = []
        self._used = 0

    def take(self) -> int:
        if not self._reserved:
            progress = self._progress
            most = min(progress.room(), progress.policy.submits_per_cycle - self._used)
            count = max(min(self._state.in_a_row // 4, most), 1)
            first = self._runtime.call(NewCluster(count))
            self._reserved += range(first, first + count)
        self._used += 1
        self._state.in_a_row += 1
        return self._reserved.pop(0)


class Submitting:
    def __init__(
        self,
        runtime: ProgramRuntime,
        state: DagmanState,
        journal: Journal,
        logs: tuple[DebugLog, JobStateLog],
        on_rested: Callable[[], None],
    ) -> None:
        """`on_rested` is called when a pause between two submits is over."""
        self._runtime = runtime
        self._dagman = state
        self._state = state.submitting
        self._progress = state.progress
        self._journal = journal
        self._debug_log, self._job_states = logs
        self._pause = Alarm(runtime, "submit again", on_rested)
        paths = DagPaths(runtime.cwd, state.workflow.options)
        self._config = config_of(state.progress.dag, paths, runtime, runtime.files)

    def submit_ready(self) -> bool:
        """Submit as many as one cycle may. Say whether that was what stopped it."""
        policy, unsent = self._progress.policy, self._state.unsent
        self._send()
        left, made = policy.submits_per_cycle, 0
        numbers, burst = _ClusterNumbers(self._runtime, self._dagman), Burst()
        while left and (node := self._next_node()):
            left -= 1
            self._debug_log.say(f"Submitting HTCondor Node {node.name} job(s)...")
            if node.is_noop:
                self._pretend(node)
            else:
                self._describe(node, numbers, burst)
            made += sum(len(cluster.procs) for cluster in unsent.get(node.name, ()))
            if policy.submit_delay or made > self._batch_size(made):
                made = 0
                self._send()
        self._send()
        if left or self._progress.dag.category_limits:  # Those could leave numbers unused.
            self._state.in_a_row = 0
        return not left

    def _batch_size(self, unsent: int) -> int:
        """While the pool has few of the DAG's jobs to go on with, it gets more without delay."""
        waiting = self._progress.procs[ProcState.IDLE] - unsent
        return min(max(waiting, _LEAST_AT_ONCE), _MOST_AT_ONCE)

    def _next_node(self) -> Node | None:
        node = self._progress.next_ready() if self._pause.due is None else None
        return (
            node if node and (node.kind is NodeKind.FINAL or not self._dagman.is_halted) else None
        )

    def remove_jobs_of(self, node: str, reason: str) -> None:
        clusters = {cluster for cluster, _ in self._progress.runs[node].jobs if cluster}
        if clusters:
            self._remove(tuple((cluster, WHOLE_CLUSTER) for cluster in sorted(clusters)), reason)

    def remove_all(self, reason: str) -> None:
        while self._state.unsent:
            self._progress.not_submitted(self._state.unsent.popitem()[0], reason)
        self._remove((), reason)
        own = self._dagman.workflow.job.integer("ClusterId")
        for name, run in self._progress.runs.items():
            # A DAG that was recovered by another job has jobs that name the first.
            if any(0 < cluster < own for cluster, _ in run.jobs):
                self.remove_jobs_of(name, reason)

    def _remove(self, ids: tuple[tuple[int, int], ...], reason: str) -> None:
        own = self._dagman.workflow.job.integer("ClusterId")
        selection = Selection(ids) if ids else Selection(constraint=parse(f"DAGManJobId =?= {own}"))
        with suppress(UserError):  # A removal that the schedd could not save is in force even so.
            self._runtime.call(Act(Action.REMOVE, selection, reason))

    def _pretend(self, node: Node) -> None:
        job = 0, self._progress.made_up + 1
        self._progress.queued(node.name, [job])
        self._debug_log.say(f"\tassigned HTCondor ID {shown(job)}")
        self._journal.log(job, *log_events.of_noop_job(node.name))

    def _describe(self, node: Node, numbers: _ClusterNumbers, burst: Burst) -> None:
        """Make a node's jobs, for `_send`. A mistake in its file would be there at a second try."""
        runtime, state = self._runtime, self._state
        source = f"{node.folder}/{node.source}"
        is_new = source not in state.checked
        state.checked.add(source)
        try:
            clusters, warnings = node_jobs(
                node,
                self._progress,
                self._dagman.workflow,
                InFolder.of(runtime, self._config, node.folder),
                runtime.files,
                numbers.take,
                None if is_new else burst,
            )
        except UserError as error:
            self._failed(node.name, error)
            return
        self._debug_log.say(*(f"Submit warning: {each}" for each in warnings if is_new))
        self._debug_log.say(f"\tassigned HTCondor ID {shown((clusters[0].number, 0))}")
        self._progress.queued(node.name, logged_ids(clusters))
        state.unsent[node.name] = clusters

    def _send(self) -> None:
        """Queue the jobs that have been made. One request costs the pool far less than many."""
        unsent = self._state.unsent
        if len(unsent) > 1:
            with suppress(UserError):  # Then each node finds out whether it was the cause.
                self._queue(list(unsent))
        while unsent and self._pause.due is None:
            node = next(iter(unsent))
            try:
                self._queue([node])
            except UserError as error:
                self._failed(node, error)

    def _queue(self, nodes: list[str]) -> None:
        state = self._state
        clusters = tuple(cluster for node in nodes for cluster in state.unsent[node])
        warnings = self._runtime.call(Submit(clusters))
        self._debug_log.say(*(f"Submit warning: {each}" for each in warnings))
        state.refusals = 0
        for node in nodes:
            del state.unsent[node]
        if self._progress.policy.submit_delay:
            self._pause.set(self._progress.policy.submit_delay)

    def _failed(self, node: str, error: UserError) -> None:
        state, most = self._state, self._progress.policy.submit_attempts
        self._debug_log.say(f"ERROR: submit attempt failed: {error}")
        self._job_states.note(node, "SUBMIT_FAILURE")
        state.refusals += 1
        if isinstance(error, Refused | Unreachable) and state.refusals < most:
            delay = 2 ** (state.refusals - 1)
            self._debug_log.say(
                f"Job submit try {state.refusals}/{most} of node {node} failed, "
                f"will try again in >= {delay} second{'s' if delay > 1 else ''}."
            )
            self._pause.set(delay)
        else:
            state.refusals = 0
            state.unsent.pop(node, None)
            self._journal.tell("not_submitted", node, str(error))
