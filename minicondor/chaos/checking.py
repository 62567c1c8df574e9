"""Plays a scenario's steps while it holds the pool against the invariants."""

import math
from collections.abc import Callable
from contextlib import closing

from minicondor.classad import parse
from minicondor.config import Config
from minicondor.config.schedd_name import schedds
from minicondor.errors import UserError
from minicondor.events.records import ClockStepped, StatusChanged
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import HoldCode, JobId, JobStatus, job_id
from minicondor.protocol.queue import Act, Selection
from minicondor.runtime.simulated.network import NetworkQuality
from minicondor.scenario.play import Playback, Player, in_utc, pool_for
from minicondor.scenario.reading import CommandStep, Scenario, Step, SubmitStep
from minicondor.states import StateError

from .invariants import ViolationError, Watcher

_QUIET = 3600.0
"""No timer is this long, so a pool in which no job has changed for so long is done."""
_STRIDE = 300.0
_MOST_ENTRIES = 30_000
"""A run logs about a thousand."""
_MOST_STEPS_AT_ONCE = 200_000
_BY_POLICY = (
    *(HoldCode.JOB_POLICY, HoldCode.SYSTEM_POLICY, HoldCode.STARTD_HELD_JOB),
    HoldCode.MISSED_DEFERRED_EXECUTION_TIME,
)
_HELD_BY_POLICY = " || ".join(f"HoldReasonCode == {code:d}" for code in _BY_POLICY)


def play_checked(
    scenario: Scenario, config: Config, seed: int | None = None
) -> tuple[Playback, str | None]:
    """The run as far as its first problem, and that problem if it has one."""
    checker = Checker(scenario, config, seed)
    problem = checker.problem_in(checker.play)
    return checker.player.playback(checker.pool.time), problem


class Checker:
    def __init__(self, scenario: Scenario, config: Config, seed: int | None = None) -> None:
        if seed is None:
            seed = scenario.check.seed if scenario.check else 0
        self._scenario = scenario
        self.pool = pool_for(scenario, config, seed)
        self.pool.world.loop.most_steps = _MOST_STEPS_AT_ONCE
        self.player = Player(scenario, self.pool)
        self.player.begin()
        self._watcher = Watcher(self.pool)
        self._entries_checked = 0
        self.can_run: dict[JobId, bool] = {}

    def problem_in(self, play: Callable[[], None], *, raise_crash: bool = False) -> str | None:
        """Call `play`, close the pool, and say what went wrong."""
        try:
            with in_utc(), closing(self.pool):
                play()
        except (ViolationError, StateError) as violation:
            return f"at {self.pool.time:g} s, {violation}"
        except Exception as error:
            if raise_crash or type(error) is UserError:  # A step's mistake is of this very type.
                raise
            return f"at {self.pool.time:g} s, a daemon crashed: {error!r}"
        return None

    def play(self) -> None:
        for step in self._scenario.steps:
            self.take(step)
        self.advance_to(self._scenario.until or 0)
        self.finish()

    def take(self, step: Step) -> None:
        self.advance_to(step.at)
        known = len(self.player.sizes)
        self.player.take(step)
        for name, size in list(self.player.sizes.items())[known:]:
            if size.leader in (None, name) and (job := job_id(name)):
                self.can_run[job] = not isinstance(step, SubmitStep | CommandStep) or step.can_run
        self._note_faults()

    def advance_to(self, moment: float, entries: float = math.inf) -> None:
        """Stop early once the story has so many entries."""
        story = self.pool.world.story

        def done() -> bool:
            self._watcher.check()
            # Most steps are keep-alives, and the daemons' checks cost more than those do.
            if len(story) > self._entries_checked:
                self._entries_checked = len(story)
                self.pool.check()
            return len(story) >= entries

        self.pool.advance_to(moment, done)
        self.pool.check()

    def finish(self) -> None:
        """Mend every fault, let every job go on to its end, and check what is left."""
        pool = self.pool
        if pool.world.network.state.cut_off:
            pool.partition([])
        pool.set_network(NetworkQuality(self._scenario.latency))
        pool.restart_master()
        self._note_faults()
        self.advance_to(max(pool.time, self._watcher.calm_since or 0) + 1)
        self._act(Action.RELEASE, "true")
        self._settle()
        self._act(Action.REMOVE, f"LeaveJobInQueue && JobStatus == {JobStatus.COMPLETED:d}")
        self._act(Action.FORCE_REMOVE, "LeaveJobInQueue")
        self._watcher.check_end(self.can_run)

    def _note_faults(self) -> None:
        world, watcher = self.pool.world, self._watcher
        network = world.network.state
        _, *storm = network.quality
        if network.cut_off or any(storm) or self.pool.dead():
            watcher.calm_since = None
        else:
            since = self.pool.time if watcher.calm_since is None else watcher.calm_since
            watcher.calm_since = max([since, *world.disk.failing_until.values()])

    def _act(self, action: Action, constraint: str) -> None:
        request = Act(action, Selection(constraint=parse(constraint)), "the check is ending")
        for schedd in schedds(self.pool.config):
            self.pool.call(request, schedd)

    def _settle(self) -> None:
        """Go on until no job has changed for a long time, and no policy holds one."""
        pool, story = self.pool, self.pool.world.story
        # A policy that reads the clock waits for it to make up each step back.
        steps = (event.seconds for _, _, event in story if isinstance(event, ClockStepped))
        quiet = _QUIET - sum(min(step, 0) for step in steps)
        self._act(Action.CONTINUE, "true")
        last_change, seen = pool.time, len(story)
        while len(story) < _MOST_ENTRIES:
            self._act(Action.RELEASE, _HELD_BY_POLICY)
            for time, _, event in story[seen:]:
                if isinstance(event, StatusChanged):
                    last_change = time - pool.world.loop.origin
            if pool.time > last_change + quiet:
                return
            seen = len(story)
            self.advance_to(pool.time + _STRIDE, _MOST_ENTRIES)
        raise ViolationError("jobs go on starting and stopping for ever")
