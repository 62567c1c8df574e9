"""The state machine of a DAG: every rule about which node runs when, and how the DAG ends.

It has no clock and touches no file. Most of what happens reaches it as the events of the nodes'
log, through `logged`; the other public methods are for what that log does not show. The same inputs
in the same order give the same state, which is how a restarted DAGMan finds where it was.

What the driver is to do gathers in `instructions`, for it to take.
"""

import math
import re
from collections import Counter, deque
from collections.abc import Sequence

from minicondor.jobs.codes import WHOLE_CLUSTER, EventCode, JobId
from minicondor.jobs.logged_event import LoggedEvent
from minicondor.states import moved

from . import instructions as do
from .model import Dag, Node, NodeKind, ScriptKind
from .policy import DagPolicy
from .ready import ReadyNodes
from .states import (
    DONE,
    FAILED,
    FUTILE,
    JOB_REMOVED,
    JOB_SKIPPED,
    NOT_READY,
    NOT_SUBMITTED,
    POST,
    PRE,
    QUEUED,
    READY,
    TRANSITIONS,
    DagStatus,
    NodeRun,
    NodeState,
    ProcState,
)

_NODE = re.compile(r"^    DAG Node: (.*)", re.M)
_RESULT = re.compile(r"^\t\([01]\) \w+ termination \((return value|signal) (\d+)\)", re.M)
_NAMING = (
    EventCode.SUBMIT,
    EventCode.CLUSTER_SUBMIT,
    EventCode.POST_SCRIPT_TERMINATED,
    EventCode.PRE_SKIP,
)
"""The events that say which node they are about."""
_ENDINGS = (EventCode.TERMINATED, EventCode.ABORTED, EventCode.CLUSTER_REMOVE)
_PROC_STATES: dict[int, ProcState] = {
    EventCode.EXECUTE: ProcState.RUNNING,
    EventCode.UNSUSPENDED: ProcState.RUNNING,
    EventCode.EVICTED: ProcState.IDLE,
    EventCode.SUSPENDED: ProcState.IDLE,
    EventCode.RELEASED: ProcState.IDLE,
    EventCode.HELD: ProcState.HELD,
}


class Progress:
    def __init__(self, dag: Dag, policy: DagPolicy) -> None:
        self.dag = dag
        self.policy = policy
        self.limits = policy.limits
        self.instructions: deque[do.Instruction] = deque()
        self.status = DagStatus.OK
        self.exit_code: int | None = None
        self.is_stopping = False
        """No node but FINAL will start any more."""
        self.runs: dict[str, NodeRun] = {}
        self.counts: Counter[NodeState] = Counter()
        """SERVICE nodes are left out."""
        self.in_scripts: dict[NodeState, dict[str, None]] = {PRE: {}, POST: {}}
        """The nodes in those two states."""
        self.procs: Counter[ProcState] = Counter()
        self.submitted_procs = 0
        self.completed_procs = 0
        self.made_up = 0
        """The highest number that an event without a job has had."""
        self.last_ended = ""
        self.first_failed = ""
        self.ready = ReadyNodes(dag.category_limits)
        self._owners: dict[JobId, str] = {}
        self._held_back = 0
        """The nodes that were ready by this turn have waited for -maxjobs."""
        self._last_left = ""
        for name, node in dag.nodes.items():
            waiting_for = sum(not dag.nodes[parent].is_done for parent in node.parents)
            run = self.runs[name] = NodeRun(waiting_for, DONE if node.is_done else NOT_READY)
            self.counts[run.state] += node.kind is not NodeKind.SERVICE
        special = {node.kind: node for node in dag.nodes.values() if not node.is_done}
        self._final = special.get(NodeKind.FINAL)
        self.provisioner = special.get(NodeKind.PROVISIONER)
        """Until it has said that its resources are there."""

    # What the driver tells it

    def begin(self) -> None:
        if self.provisioner:
            self._start(self.provisioner)
        else:
            self._start_first_nodes()
        self._conclude()

    def provisioned(self) -> None:
        if self.provisioner and not self.is_stopping:
            self.provisioner = None
            self._start_first_nodes()

    def pre_ended(self, name: str, result: int) -> None:
        node, run = self.dag.nodes[name], self.runs[name]
        if run.state is not PRE:
            return
        self.instructions.append(do.PartEnded(name, ScriptKind.PRE, result))
        run.result = run.pre_result = result
        run.error = f"PRE Script {described(result)}" if result else ""
        if result == node.pre_skip:
            run.result, run.error = 0, ""
            self.instructions.append(do.LogSkip(name))
            self._end_try(node)
        elif _aborts(node, result) and not result:
            self._abort(node, result)
        elif not result:
            self._make_ready(node)
        elif self.policy.always_runs_post and not _aborts(node, result):
            self._to_post(node, JOB_SKIPPED)
        else:
            self._end_try(node)
        self._conclude()

    def next_ready(self) -> Node | None:
        """The node to submit, if the limits allow one. Answer with `queued` or `not_submitted`."""
        while name := self.ready.first():
            node = self.dag.nodes[name]
            if self.runs[name].state is READY:
                return node if node.kind is NodeKind.FINAL or not self.reached_limit() else None
            self.ready.drop_first()
            self.ready.unpark(node.category)
        return None

    def reached_limit(self) -> str:
        """The limit on the whole DAG that lets no more nodes be submitted, if one does."""
        if 0 < self.limits.jobs <= self.counts[QUEUED]:
            self._held_back = self.ready.turns
            return f"-maxjobs {self.limits.jobs}"
        if 0 < self.limits.idle <= self._waiting_jobs:
            return f"-maxidle {self.limits.idle}"
        return ""

    def room(self) -> int:
        """How many of the ready nodes those limits allow, if they are as large as the queued."""
        limits, nodes, room = self.limits, self.counts[QUEUED], self.counts[READY]
        if limits.jobs > 0:
            room = min(room, limits.jobs - nodes)
        if limits.idle > 0:
            jobs_each = math.ceil(self.procs.total() / nodes) if self.procs.total() and nodes else 1
            room = min(room, (limits.idle - self._waiting_jobs) // jobs_each)
        return room

    @property
    def _waiting_jobs(self) -> int:
        return self.procs[ProcState.IDLE] + self.procs[ProcState.HELD]

    def queued(self, name: str, jobs: Sequence[JobId]) -> None:
        """These jobs of a node are in the queue. It may be told so more than once."""
        node, run = self.dag.nodes[name], self.runs[name]
        if run.state in (READY, PRE):  # PRE has succeeded, if the record of that is lost.
            self._leave_ready(node)
        if run.state is not QUEUED:
            return
        for job in jobs:
            if job not in run.jobs:
                state = ProcState.FACTORY if job[1] == WHOLE_CLUSTER else ProcState.IDLE
                self._owners[job], run.jobs[job], run.last_job = name, state, job
                self.procs[state] += 1
                run.job_count += state is ProcState.IDLE
                self.submitted_procs += state is ProcState.IDLE
                if not job[0]:
                    self.made_up = max(self.made_up, job[1])
                elif job[0] not in run.clusters[-1:]:
                    run.clusters.append(job[0])

    def not_submitted(self, name: str, reason: str) -> None:
        """As on HTCondor, such a node is not tried again, but its POST script runs."""
        node, run = self.dag.nodes[name], self.runs[name]
        if run.state is QUEUED:  # The schedd has refused the jobs that `queued` told of.
            for job in list(run.jobs):
                self._forget(run, job)
            self._make_room(node)
            self.submitted_procs -= run.job_count
            run.forget_try()
        if run.state in (READY, QUEUED):
            run.not_again, run.error = True, f"Job submit failed: {reason}"
            self._to_post(node, NOT_SUBMITTED)
            self._conclude()

    def logged(self, event: LoggedEvent) -> None:
        job = (event.cluster, event.proc) if event.cluster else (0, event.node)
        named = _NODE.search(event.text) if event.code in _NAMING else None
        name = named[1] if named else self._owners.get(job, "")
        if name not in self.runs:
            return
        node, run = self.dag.nodes[name], self.runs[name]
        self.instructions.append(do.Saw(name, event))
        if event.code in (EventCode.SUBMIT, EventCode.CLUSTER_SUBMIT):
            self.queued(name, [job])
        elif event.code == EventCode.PRE_SKIP:
            self.made_up = max(self.made_up, event.node)
            if node.pre_skip:
                self.pre_ended(name, node.pre_skip)
        elif event.code == EventCode.POST_SCRIPT_TERMINATED:
            self._post_ended(node, _result_of(event))
        elif event.code in _ENDINGS and job in run.jobs:
            self._job_ended(node, job, _result_of(event))
        elif (state := _PROC_STATES.get(event.code)) and job in run.jobs:
            self._job_changed(node, job, state)
        self._conclude()

    def halted(self) -> None:
        """The halt file is still there, and `is_at_rest`."""
        self._stop(DagStatus.HALTED, 1, "DAG Abort: DAG is halted and no jobs are running.")

    def removed(self) -> None:
        if self.is_stopping:  # Then FINAL is running, and is removed too.
            self._final = None
        self._stop(DagStatus.RM, 2, "DAG Removed: User removed scheduler job from queue.")

    def broke(self, reason: str) -> None:
        """DAGMan cannot go on."""
        self._final = None
        self._stop(DagStatus.ERROR, 1, reason)

    def resume(self) -> None:
        """After a replay: ask again for all that an earlier DAGMan may have left undone."""
        lasting = do.Rescue, do.Exit
        self.instructions = deque(each for each in self.instructions if isinstance(each, lasting))
        for name, run in self.runs.items():
            if run.state in (PRE, READY) and self.dag.nodes[name].save_file and not run.retry:
                self.instructions.append(do.Save(name))
            if run.state in (PRE, POST):
                self.instructions.append(do.RunScript(name, ScriptKind(run.state.name)))
            elif run.jobs and (run.result or self._is_abandoned(self.dag.nodes[name])):
                self.instructions.append(do.RemoveJobs(name, "DAG Abort: its node has failed."))

    @property
    def is_at_rest(self) -> bool:
        """No job or POST script is left to wait for."""
        return not (self.counts[QUEUED] or self.counts[POST])

    def critical_path(self) -> list[str]:
        """The nodes that each had to end before the next could go, up to the last to end."""
        path: dict[str, None] = {}
        name = self.last_ended
        while name and name not in path:
            path[name] = None
            name = self.runs[name].after
        return list(reversed(path))

    # A node's way

    def _move(self, node: Node, state: NodeState) -> None:
        run = self.runs[node.name]
        before, run.state = run.state, moved(TRANSITIONS, run.state, state)
        self.in_scripts.get(before, {}).pop(node.name, None)
        self.in_scripts.get(state, {})[node.name] = None
        if node.kind is not NodeKind.SERVICE:
            self.counts[before] -= 1
            self.counts[state] += 1

    def _start_first_nodes(self) -> None:
        for name, node in self.dag.nodes.items():
            run = self.runs[name]
            if run.state is NOT_READY and not run.waiting_for and node is not self._final:
                self._start(node)

    def _start(self, node: Node, after: str = "") -> None:
        self.runs[node.name].after = after
        if node.save_file:
            self.instructions.append(do.Save(node.name))
        self._begin_try(node)

    def _begin_try(self, node: Node) -> None:
        if ScriptKind.PRE in node.scripts:
            self._move(node, PRE)
            self.instructions.append(do.RunScript(node.name, ScriptKind.PRE))
        else:
            self._make_ready(node)

    def _make_ready(self, node: Node) -> None:
        self._move(node, READY)
        is_retry = self.runs[node.name].retry > 0
        goes_first = self.policy.is_depth_first or (is_retry and self.policy.retries_first)
        self.ready.add(node, goes_first=goes_first)

    def _leave_ready(self, node: Node) -> None:
        run, heap = self.runs[node.name], self.ready.heap
        if run.state is PRE:
            self._move(node, READY)
        elif heap and heap[0][2] == node.name:
            if abs(heap[0][1]) <= self._held_back and self._last_left != node.name:
                run.after = self._last_left
            self.ready.drop_first()
        self._move(node, QUEUED)
        self.ready.queued[node.category] += 1

    def _job_changed(self, node: Node, job: JobId, state: ProcState) -> None:
        jobs = self.runs[node.name].jobs
        self.procs[jobs[job]] -= 1
        self.procs[state] += 1
        jobs[job] = state
        if state is not ProcState.HELD:
            return
        if ScriptKind.HOLD in node.scripts:
            self.instructions.append(do.RunScript(node.name, ScriptKind.HOLD))
        most = self.policy.most_holds
        if 0 < most <= self.procs[state] and sum(each is state for each in jobs.values()) == most:
            reason = "DAG Limit: Max number of held jobs was reached."
            self.instructions.append(do.RemoveJobs(node.name, reason))

    def _job_ended(self, node: Node, job: JobId, result: int) -> None:
        run, shown = self.runs[node.name], "({}.{}.0)".format(*job)
        self._forget(run, job)
        if job[1] != WHOLE_CLUSTER:
            self.completed_procs += not result
            self.instructions.append(do.JobEnded(node.name, job, result))
            run.exit_codes.update([] if result == JOB_REMOVED else [result])
        if result and not run.result:
            run.result, run.error = result, f"Job proc {shown} {described(result)}"
            if run.jobs:
                reason = f"Node Error: DAG node {node.name} {shown} {described(result)}."
                self.instructions.append(do.RemoveJobs(node.name, reason))
        if run.jobs:
            return
        self._make_room(node)
        self.instructions.append(do.PartEnded(node.name, None, run.result))
        self._to_post(node, run.result)

    def _forget(self, run: NodeRun, job: JobId) -> None:
        del self._owners[job]
        self.procs[run.jobs.pop(job)] -= 1

    def _make_room(self, node: Node) -> None:
        """A node's last job has left the queue."""
        self.ready.queued[node.category] -= 1
        self._last_left = node.name
        if successor := self.ready.unpark(node.category):
            self.runs[successor].after = node.name

    def _to_post(self, node: Node, job_result: int) -> None:
        run = self.runs[node.name]
        if ScriptKind.POST in node.scripts and not self._is_abandoned(node):
            run.result = job_result
            self._move(node, POST)
            self.instructions.append(do.RunScript(node.name, ScriptKind.POST))
        else:
            run.result = run.pre_result or job_result
            self._end_try(node)

    def _post_ended(self, node: Node, result: int) -> None:
        run = self.runs[node.name]
        if run.state is POST:
            self.instructions.append(
                do.PartEnded(node.name, ScriptKind.POST, result, run.last_job[0])
            )
            before = f"{run.error} and " if run.error else ""
            run.result, run.error = result, f"{before}POST Script {described(result)}"
            self._end_try(node)

    def _end_try(self, node: Node) -> None:
        run = self.runs[node.name]
        result = run.result
        aborts = _aborts(node, result) and not self.is_stopping
        is_last = run.not_again or run.retry >= node.retries or result == node.unless_exit
        if not result:
            run.error = ""
            self._succeed(node, frees_children=not (aborts or self.is_stopping))
        elif is_last or aborts or self.is_stopping:
            self._fail(node)
        else:
            run.retry += 1
            run.forget_try()
            self.instructions.append(do.Retrying(node.name, run.retry))
            self._begin_try(node)
        if aborts:
            self._abort(node, result)

    def _succeed(self, node: Node, *, frees_children: bool) -> None:
        self._move(node, DONE)
        self._note_end(node)
        if node is self.provisioner:
            self.provisioned()
        for name in node.children:
            child = self.runs[name]
            child.waiting_for -= 1
            if frees_children and not child.waiting_for and child.state is NOT_READY:
                self._start(self.dag.nodes[name], node.name)

    def _fail(self, node: Node) -> None:
        self._move(node, FAILED)
        self._note_end(node)
        if node.retries:
            self.runs[node.name].error += f" (after {self.runs[node.name].retry} node retries)"
        if node.kind is not NodeKind.SERVICE:
            self.status = self.status or DagStatus.NODE_FAILED
            self.first_failed = self.first_failed or node.name
        descendants = list(node.children)
        for name in descendants:
            if self.runs[name].state is NOT_READY:
                self._move(self.dag.nodes[name], FUTILE)
                self.runs[name].error = "Had an ancestor node fail"
                descendants += self.dag.nodes[name].children

    def _note_end(self, node: Node) -> None:
        if node.kind is not NodeKind.SERVICE:
            self.last_ended = node.name

    def _is_abandoned(self, node: Node) -> bool:
        return self.is_stopping and node is not self._final

    # The DAG's end

    def _abort(self, node: Node, result: int) -> None:
        code = (
            result % 256 if not node.abort or node.abort.exit_code is None else node.abort.exit_code
        )
        is_fine = node.abort is not None and node.abort.exit_code == 0
        reason = f"DAG Abort: node {node.name} returned {result}, its ABORT-DAG-ON value."
        self._stop(DagStatus.OK if is_fine else DagStatus.ABORT, code, reason)

    def _stop(self, status: DagStatus, code: int, reason: str) -> None:
        """End the DAG before its time, or after a failure. A FINAL node has the last word."""
        if self.exit_code is not None:
            return
        self.status, self.is_stopping = status, True
        self.ready.clear()
        for name, run in self.runs.items():
            if run.state in (PRE, READY, POST):
                run.abandoned_in = None if run.state is READY else run.state
                self._move(self.dag.nodes[name], NOT_READY)
        if code:
            self.instructions.append(do.Rescue())
        self.instructions.append(do.Stop(reason))
        if self._final and self.runs[self._final.name].state is NOT_READY:
            self._start(self._final, self.last_ended)
        else:
            self._exit(code)

    def _conclude(self) -> None:
        """See whether the DAG is over, or has come to its FINAL node."""
        counts, final = self.counts, self._final and self.runs[self._final.name].state
        if self.exit_code is not None:
            return
        if final in (DONE, FAILED):
            if final is FAILED:
                self.instructions.append(do.Rescue())
            self._exit(int(final is FAILED))
        elif self.is_stopping or any(counts[state] for state in (READY, PRE, QUEUED, POST)):
            return
        elif counts[DONE] + bool(self._final) < counts.total():
            self._stop(
                DagStatus.NODE_FAILED, 1, "DAG Abort: DAG is exiting and writing rescue file."
            )
        elif self._final:
            self.is_stopping = True
            self._start(self._final, self.last_ended)
        else:
            self._exit(0)

    def _exit(self, code: int) -> None:
        self.exit_code = code
        self.instructions.append(do.Exit(code))


def _aborts(node: Node, result: int) -> bool:
    return node.abort is not None and node.abort.on == result


def _result_of(event: LoggedEvent) -> int:
    match = _RESULT.search(event.text) if event.code != EventCode.ABORTED else None
    if not match:
        return 0 if event.code == EventCode.CLUSTER_REMOVE else JOB_REMOVED
    return -int(match[2]) if match[1] == "signal" else int(match[2])


def described(result: int) -> str:
    if result == JOB_REMOVED:
        return "was removed"
    return f"failed with signal {-result}" if result < 0 else f"failed with status {result}"
