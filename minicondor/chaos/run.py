"""One chaos run: from a seed, a random pool, workload and faults, held against the invariants.

Steps are drawn as they are played, because a pause may end a few log entries on. Each is written
down with its time, and the scenario that comes of them plays the same run again.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from minicondor.events.rendering import LogLine, entry_of
from minicondor.scenario.faults import Fault
from minicondor.scenario.reading import STEP_KEYS, read_step
from minicondor.scenario.toml_values import Table

from .checking import Checker
from .draw import LONGEST_JOB, PROFILES, draw_config, draw_machines
from .script import Script, Values
from .steps import StepDrawer

_ROUNDS = 40


@dataclass(frozen=True, slots=True)
class Result:
    seed: int
    jobs: int
    faults: int
    problem: str | None
    script: Script
    story: Sequence[LogLine] = ()


def run_chaos(
    seed: int, profile: str | None = None, settings: Sequence[str] = (), *, logs: bool = False
) -> Result:
    run = ChaosRun(seed, profile, settings)
    problem = run.checker.problem_in(run.play, raise_crash=logs)
    story = list(map(entry_of, run.pool.world.story)) if logs else []
    return Result(seed, len(run.checker.can_run), run.faults, problem, run.script(), story)


class ChaosRun:
    def __init__(self, seed: int, profile: str | None = None, settings: Sequence[str] = ()) -> None:
        self._chance = chance = random.Random(f"chaos {seed}")
        machines = draw_machines(chance)
        drawn, latency = chance.choice(PROFILES), chance.choice((0, 0.001, 0.02))
        pool = {"profile": profile or drawn, "nodes": len(machines), "latency": latency}
        two_schedds = seed % 5 == 4
        pool |= {"until": 0, "config": draw_config(chance, machines, two_schedds=two_schedds)}
        self._empty = Script(pool, {"seed": seed, "strict": seed % 2 == 0})
        self._settings = settings
        scenario = self._empty.scenario()
        self.checker = Checker(scenario, scenario.config(settings=settings))
        self.checker.pool.world.on_decision = None  # No report will say what jobs waited for.
        self.pool = self.checker.pool
        self._drawer = StepDrawer(chance, machines, latency, two_schedds=two_schedds)
        self._steps: list[Values] = []
        self._until: float | None = None
        self.faults = 0

    def play(self) -> None:
        self.take_steps(_ROUNDS)
        self._until = self.pool.time
        self.checker.finish()

    def take_steps(self, rounds: int) -> None:
        """Submit, act on jobs, and make and mend faults, with a pause after each."""
        for _ in range(rounds):
            for deed in self._drawer.draw(self.pool.time):
                self._steps.append({"at": self.pool.time, **deed})
                step = read_step(
                    Table(f"step {len(self._steps)}", self._steps[-1], STEP_KEYS), None
                )
                self.faults += isinstance(step, Fault) and not _mends(deed)
                self.checker.take(step)
            self._pause()

    def script(self) -> Script:
        """The run so far. A file has no --set, so the settings follow each config text."""

        def with_settings(table: Values, key: str) -> Values:
            return (
                table | {key: "\n".join([table[key], *self._settings])} if key in table else table
            )

        until = self.pool.time if self._until is None else self._until
        pool = with_settings(self._empty.pool, "config") | {"until": until}
        steps = [with_settings(step, "reconfig") for step in self._steps]
        return replace(self._empty, pool=pool, steps=steps)

    def _pause(self) -> None:
        """Let time pass. Half the pauses end after a few events, so that faults strike early."""
        more = self._chance.choice((self._chance.randint(1, 12), math.inf))
        seconds = self._chance.choice((0.05, 3, 30, LONGEST_JOB))
        self.checker.advance_to(self.pool.time + seconds, len(self.pool.world.story) + more)
        # A scenario's step comes after all else that happens at its instant.
        self.checker.advance_to(self.pool.time)


def _mends(deed: Values) -> bool:
    """Whether a step undoes a fault. One that calms the network gives only its usual delay."""
    return "restart" in deed or deed.get("partition") == [] or len(deed.get("network", ())) == 1
