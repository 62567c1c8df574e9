"""Drives shadows: hands them the startds' reports, and carries out their instructions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from minicondor.events.records import Executing
from minicondor.jobs.checkpoints import checkpoints_itself
from minicondor.jobs.codes import JobId, JobStatus, format_id
from minicondor.jobs.endings import Ending, Exit, Failure
from minicondor.jobs.log_writer import Event
from minicondor.protocol import claims as messages
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.moments import Moment
from minicondor.scheduling.start_rate import pause_before
from minicondor.states import require

from . import bookkeeping, shadow
from .context import Context
from .job import Job, Location, Run
from .node_ad import UnexpandableError, node_ad
from .queue import JobQueue
from .reporter import Reporter
from .store import StoredClaim


@dataclass(slots=True)
class ShadowsState:
    runs: dict[JobId, Run] = field(default_factory=dict)
    """By their first procs."""
    nodes: dict[str, tuple[Run, int]] = field(default_factory=dict)
    """By the key of its location, each node's run and number."""
    unstaged: dict[JobId, Ending] = field(default_factory=dict)
    """The runs that ended before any node was staged, until they are settled."""
    turns: int = 0
    """How many runs have been given a time to start under JOB_START_DELAY."""
    last_turn: Moment = 0.0
    asked_pause: float = 0.0


def new_run(
    procs: list[Job], nodes: list[tuple[Job, Location]], claims: Sequence[StoredClaim]
) -> Run:
    leader = procs[0]
    are_ranks = leader.traits.nodes_are_ranks
    policy = leader.ad.string("ParallelShutdownPolicy") if len(nodes) > 1 else ""
    waits_for_all = are_ranks or policy.upper() == "WAIT_FOR_ALL"
    return Run(procs, nodes, shadow.Shadow(len(nodes), are_ranks, waits_for_all), claims)


class Shadows:
    def __init__(
        self,
        context: Context,
        state: ShadowsState,
        queue: JobQueue,
        on_over: Callable[[Run, Ending], None],
    ) -> None:
        """`on_over` is called once a run's nodes are all gone, and never from inside `begin`."""
        self._context = context
        self._runtime = runtime = context.runtime
        self._state = state
        self._queue = queue
        self._on_over = on_over
        self._reporter = Reporter(runtime, queue)
        self._lingering: Alarms[JobId] = Alarms(runtime, "shut a gang down", self._time_is_up)
        self._delayed: Alarms[JobId] = Alarms(runtime, "start a run", self._delay_is_over)
        self._ending: Alarms[JobId] = Alarms(runtime, "end a run", self._end_unstaged)
        runtime.serve(
            {
                messages.Staged: self._staged,
                messages.Started: self._started,
                messages.Progress: self._progressed,
                messages.Checkpointed: self._checkpointed,
                messages.SendingOutput: self._sending_output,
            }
        )

    def begin(self, run: Run, *, waits_turn: bool = False, is_resumed: bool = False) -> None:
        """See a run through, be it new or one that an earlier schedd started."""
        self._state.runs[run.leader.id] = run
        for job in run.procs:
            job.run = run
        if run.leader.ad.boolean("DataflowJobSkipped") and run.leader.ad.boolean("SkipIfDataflow"):
            self._end_soon(run, Ending(Exit(0, at=self._runtime.now())))
            return
        policy = self._context.policy
        delay = policy.start_delay + (policy.gang_start_delay if run.leader.is_gang else 0)
        if waits_turn:
            delay += self._until_turn(run)
        run.shadow.needs_start = bool(delay) or is_resumed or run.leader.is_gang
        try:
            stages = self._stages(run)
        except (UnexpandableError, OSError) as error:
            self._end_soon(run, Ending(failure=Failure(0, 0, str(error))))
            return
        self._reporter.staging(run)
        if delay and not run.has_started:
            run.shadow.is_delayed = True
            self._delayed.set(run.leader.id, delay)
        for number, (_, location) in enumerate(run.nodes):
            self._state.nodes[location.key] = run, number
            self._tell(location.daemon, stages[number])
        if run.deferred:
            self._carry_out(run, run.shadow.stop(fast=False))

    def _until_turn(self, run: Run) -> float:
        state, now = self._state, self._runtime.now()
        pause = pause_before(self._context.policy, state.turns, state.asked_pause)
        state.turns += 1
        state.last_turn = max(state.last_turn, now) + pause
        state.asked_pause = run.leader.ad.number("NextJobStartDelay", 0, run.nodes[0][1].slot)
        return state.last_turn - now

    def stop(self, run: Run, after: Sequence[tuple[Job, Event]], *, fast: bool = False) -> None:
        """End a run, and have these events logged once it is over."""
        run.deferred += after
        self._queue.save_progress(run)
        if run.leader.id not in self._state.unstaged:
            if run.leader.status is JobStatus.REMOVED:
                for _, location in run.nodes:
                    self._tell(location.daemon, messages.Abandon(location.key))
            self._carry_out(run, run.shadow.stop(fast=fast))

    def pause(self, run: Run, paused: bool) -> None:
        self._carry_out(run, run.shadow.pause(paused))

    def node_ended(self, key: str, ending: Ending) -> None:
        if found := self._state.nodes.get(key):
            run, node = found
            self._carry_out(run, run.shadow.ended(node, ending))

    def check(self) -> None:
        for job_id, run in self._state.runs.items():
            name = format_id(job_id)
            require(all(job.run is run for job in run.procs), f"job {name} knows of its run")
            require(run.shadow.phase is not shadow.OVER, f"the run of job {name} is not over")
        for key, (run, node) in self._state.nodes.items():
            is_current = self._state.runs.get(run.leader.id) is run
            require(is_current and run.nodes[node][1].key == key, "each node belongs to a run")

    def _stages(self, run: Run) -> list[messages.Stage]:
        leader, schedd = run.leader, self._runtime.name
        needs_spool = leader.is_gang or "EVICT" in leader.ad.string("WhenToTransferOutput")
        needs_spool = needs_spool or checkpoints_itself(leader.ad)
        spool = self._runtime.spool(format_id(leader.id)) if needs_spool else ""
        stages, has_started, needs_start = [], run.has_started, run.shadow.needs_start
        for number, (job, location) in enumerate(run.nodes):
            if has_started:  # Its starter has the node's ad, and needs only to know the run.
                ad = job.ad.copy()
            else:
                ad = node_ad(job.ad, location.slot, number if leader.is_gang else None)
            gang = _membership(run, number) if leader.is_gang else None
            stages.append(
                messages.Stage(location.key, schedd, ad, spool, gang, has_started, needs_start)
            )
        return stages

    def _staged(self, message: messages.Staged | messages.Started) -> None:
        if found := self._state.nodes.get(message.claim_id):
            run, node = found
            instructions = run.shadow.staged(node, message.scratch)
            if len(run.shadow.scratches) == len(run.nodes):
                self._reporter.staged(run)
            self._carry_out(run, instructions)

    def _started(self, message: messages.Started) -> None:
        if found := self._state.nodes.get(message.claim_id):
            run, node = found
            if node not in run.shadow.scratches:
                self._staged(message)
            self._carry_out(run, run.shadow.node_started(node))

    def _progressed(self, message: messages.Progress) -> None:
        if found := self._state.nodes.get(message.claim_id):
            run, node = found
            self._carry_out(run, run.shadow.progressed(node, message))

    def _checkpointed(self, message: messages.Checkpointed) -> None:
        if found := self._state.nodes.get(message.claim_id):
            self._reporter.checkpointed(found[0], message)

    def _sending_output(self, message: messages.SendingOutput) -> None:
        if found := self._state.nodes.get(message.claim_id):
            self._reporter.sending_output(found[0])

    def _delay_is_over(self, job_id: JobId) -> None:
        run = self._state.runs[job_id]
        if run.shadow.phase is shadow.STAGING:
            self._runtime.emit(Executing([job.id for job in run.procs]))
        self._carry_out(run, run.shadow.delay_is_over())

    def _time_is_up(self, job_id: JobId) -> None:
        run = self._state.runs[job_id]
        self._carry_out(run, run.shadow.time_is_up())

    def _end_soon(self, run: Run, ending: Ending) -> None:
        self._state.unstaged[run.leader.id] = ending
        self._ending.set(run.leader.id, 0)

    def _end_unstaged(self, job_id: JobId) -> None:
        self._end(self._state.runs[job_id], self._state.unstaged.pop(job_id))

    def _carry_out(self, run: Run, instructions: list[shadow.Instruction]) -> None:
        for instruction in instructions:
            match instruction:
                case shadow.StartNode():
                    daemon, key, _ = run.nodes[instruction.node][1]
                    self._tell(daemon, messages.Start(key))
                case shadow.NoteEnding():
                    self._reporter.node_ended(run, instruction.node, instruction.ending)
                case shadow.NoteStart():
                    self._reporter.started(run, instruction.scratches)
                case shadow.Settle():
                    endings = list(run.shadow.endings.values())
                    self._end(run, bookkeeping.totalled(instruction.ending, endings))
                case shadow.Linger():
                    self._lingering.set(run.leader.id, self._context.policy.shutdown_delay)
                case shadow.NoteProgress(node, progress):
                    self._reporter.progress(run, node, progress)
                case shadow.PauseNode(node, paused):
                    daemon, key, _ = run.nodes[node][1]
                    self._tell(daemon, messages.Pause(key, paused))
                case shadow.VacateNode(node, keep_output, fast):
                    daemon, key, _ = run.nodes[node][1]
                    self._tell(daemon, messages.Vacate(key, keep_output, fast))

    def _tell(self, daemon: str, message: object) -> None:
        if daemon == self._runtime.name:  # The job runs beside this schedd.
            self._runtime.handlers[type(message)](message)
        else:
            self._runtime.tell(daemon, message)

    def _end(self, run: Run, ending: Ending) -> None:
        del self._state.runs[run.leader.id]
        self._lingering.cancel(run.leader.id)
        self._delayed.cancel(run.leader.id)
        for _, location in run.nodes:
            self._state.nodes.pop(location.key, None)
        self._reporter.over(run, ending)
        self._on_over(run, ending)


def _membership(run: Run, node: int) -> messages.Membership:
    locations = [location for _, location in run.nodes] if node == 0 else []
    members = (messages.Member(at.daemon, at.key, at.slot.integer("Cpus")) for at in locations)
    head = run.nodes[0][1]
    return messages.Membership(node, len(run.nodes), head.daemon, head.key, tuple(members))
