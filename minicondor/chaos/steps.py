"""Random steps for chaos runs. Each is a table that a scenario file can hold.

Whatever a step does to a job or a slot wears off, or is undone when the check ends. So arithmetic
still says which jobs must have run. Steps name a job by its `Drawn` attribute, which stays the
same when a shrinker drops the submits before it.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from minicondor.runtime.simulated.disk import PARTS
from minicondor.runtime.simulated.world import EPOCH

from .dags import draw_dag
from .draw import LONGEST_JOB, POLICIES, SECOND_SCHEDD, DrawnMachine, draw_work
from .script import Values

_RUNS_LONG = "JobStatus == 2 && time() - EnteredCurrentStatus > 10"
_JOB_POLICIES = (
    f"periodic_hold = {_RUNS_LONG} && JobRunCount == 1",
    "periodic_release = HoldReasonCode == 3",
    f"periodic_remove = {_RUNS_LONG} && JobRunCount == 2",
    "on_exit_hold = JobRunCount == 1",
    "on_exit_remove = JobRunCount > 1",
    "leave_in_queue = JobStatus == 4",
    "leave_in_queue = true",
)
_NOT_TOGETHER = ("max_retries", "on_exit_remove"), ("max_materialize", "leave_in_queue")
"""Submit commands that contradict each other, or that would keep a job from being made."""
_RECONFIGS = (
    *POLICIES,
    "PREEMPT = TARGET.JobRunCount == 1\nWANT_HOLD = true\nWANT_HOLD_SUBCODE = 104",
    "PREEMPT = false\nSUSPEND = false\nCONTINUE = true",
    f"SYSTEM_PERIODIC_HOLD = {_RUNS_LONG} && JobRunCount == 2",
    "MAX_JOBS_RUNNING = 100",
    "LICENCE_LIMIT = 1",
    "NEGOTIATOR_INTERVAL = 300",
)
_ACTIONS = (
    *("mc_hold", "mc_release", "mc_release", "mc_rm", "mc_vacate_job", "mc_vacate_job -fast"),
    *("mc_suspend", "mc_suspend", "mc_continue"),
)
_CLOCK_STEPS = ("-20m", "-90s", "-5s", "+5s", "+90s", "+1h", "+3d")

Steps = Iterator[Values]


class StepDrawer:
    def __init__(
        self,
        chance: random.Random,
        machines: Sequence[DrawnMachine],
        latency: float,
        *,
        two_schedds: bool,
    ) -> None:
        self._chance = chance
        self._machines = machines
        self._latency = latency
        self._schedds = ["schedd", SECOND_SCHEDD] if two_schedds else ["schedd"]
        self._daemons = ["collector", "negotiator", *self._schedds, *(m.name for m in machines)]
        self._submits = 0
        self._now = 0.0
        self._repairs: Values = {}
        """By its key, each step that undoes a fault."""
        faults = self._crash, self._partition, self._storm, self._clock, self._disk, self._reconfig
        self._kinds = self._submit, self._act, self._edit, self._drain, self._mend, *faults
        # Many a run lacks some kinds of fault altogether, so that the others have room.
        self._weights = 7, 4, 1, 1, 6, *(chance.choice((0, 1, 3)) for _ in faults)

    def draw(self, now: float) -> list[Values]:
        """Steps to take one straight after the other, as yet without their `at`."""
        self._now = now
        return list(self._chance.choices(self._kinds, self._weights)[0]())

    def _submit(self) -> Steps:
        work = draw_work(self._chance)
        self._submits += 1
        if self._chance.random() < 0.15:
            yield draw_dag(self._chance, self._submits)
            return
        barred = tuple(second for first, second in _NOT_TOGETHER if first in work.lines)
        policies = [line for line in _JOB_POLICIES if self._chance.random() < 0.08]
        policies = [line for line in policies if not line.startswith(barred)]
        lines = "\n".join([work.lines, f"+Drawn = {self._submits}", *policies])
        text = "".join(
            f"{line}\n" for line in replace(work, lines=lines).text().split("\n") if line
        )
        where = {"schedd": SECOND_SCHEDD} if not work.nodes and self._turns_to_second(0.6) else {}
        yield {"submit": text, **where, "can_run": work.can_run(self._machines)}

    def _turns_to_second(self, how_often: float) -> bool:
        return SECOND_SCHEDD in self._schedds and self._chance.random() < how_often

    def _some_jobs(self) -> str:
        recent = f"Drawn == {max(self._submits - self._chance.randrange(4), 1)}"
        in_status = f"JobStatus == {self._chance.choice((2, 2, 4, 5, 7))}"
        chosen = self._chance.choice((recent, f"{recent} && ProcId == 1", in_status))
        where = f"-name {SECOND_SCHEDD} " if self._turns_to_second(0.4) else ""
        return f"{where}-constraint '{chosen}'"

    def _act(self) -> Steps:
        jobs = self._some_jobs()
        for action in self._chance.choices(_ACTIONS, k=self._chance.randint(1, 2)):
            yield {"command": f"{action} {jobs}"}

    def _edit(self) -> Steps:
        edits = "JobPrio 5", "Rank TARGET.Memory", "SimRunTime 5", "PeriodicRemove true"
        yield {"command": f"mc_qedit {self._some_jobs()} {self._chance.choice(edits)}"}

    def _drain(self) -> Steps:
        how = self._chance.choice(("-graceful", "-quick", "-fast", "-start 'RequestCpus == 1'"))
        drain = f"mc_drain -resume-on-completion {how}"
        command = self._chance.choice((drain, drain, "mc_drain -cancel", "mc_vacate"))
        yield {"command": f"{command} {self._chance.choice(self._machines).name}"}

    def _reconfig(self) -> Steps:
        closed = f"START = time() > {EPOCH + int(self._now) + 100}"
        if self._chance.random() < 0.3:
            yield {"attributes": closed, "nodes": [self._chance.choice(self._machines).name]}
        else:
            yield {"reconfig": self._chance.choice((closed, closed, *_RECONFIGS))}

    def _crash(self) -> Steps:
        name = self._chance.choice(["master", *self._schedds, *self._daemons])
        yield {"crash": name}
        if self._chance.random() < 0.5:
            yield {"restart": name}
        else:
            self._repairs["restart"] = "master"

    def _partition(self) -> Steps:
        self._repairs["partition"] = []
        yield {"partition": self._chance.sample(self._daemons, self._chance.randint(1, 2))}

    def _storm(self) -> Steps:
        self._repairs["network"] = calm = {"delay": self._latency}
        storm = {key: self._chance.choice((0, 0.1, 0.5, 1)) for key in ("jitter", "drop", "repeat")}
        yield {"network": calm | storm}

    def _clock(self) -> Steps:
        yield {"clock": self._chance.choice(_CLOCK_STEPS)}

    def _disk(self) -> Steps:
        parts = self._chance.sample(PARTS, self._chance.randint(1, 2))
        yield {"disk": dict.fromkeys(parts, self._chance.choice((1, 30, LONGEST_JOB)))}

    def _mend(self) -> Steps:
        while self._repairs:
            yield dict([self._repairs.popitem()])
