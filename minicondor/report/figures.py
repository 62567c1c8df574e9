"""What came of one run. It is plain data, so the process that played it can hand it on."""

from collections.abc import Mapping
from typing import NamedTuple

from minicondor.events.rendering import entry_of
from minicondor.runtime.simulated.world import EPOCH
from minicondor.scenario.play import Playback

from .core_use import CoreUse
from .dags import dag_figures
from .job_classes import By, classes_of
from .job_figures import RealJob, Use, causes_of, job_figures, totals_of


class Report:
    def __init__(
        self,
        playback: Playback,
        real: Mapping[str, RealJob] | None = None,
        *,
        logs: bool = False,
        problem: str | None = None,
    ) -> None:
        """With `real`, jobs are named by their real ids."""
        by_id = job_figures(playback, real or {})
        self.jobs = list(by_id.values())
        self.duration = playback.timeline.duration
        self.cores = playback.cores
        self.cycles = playback.timeline.cycles
        self.commands = playback.commands
        self.warnings = playback.warnings
        self.problem = problem
        """The invariant that broke, in a run that was checked."""
        self.totals = totals_of(self.jobs)
        self.causes = causes_of(self.jobs)
        self.classes = {by: classes_of(self.jobs, by, self.duration) for by in By}
        self.dags = dag_figures(playback.timeline, by_id)
        self.core_use = CoreUse(playback, by_id)
        self.logs = [
            {**entry_of(each), "time": round(each.time - EPOCH, 6)}
            for each in (playback.story if logs else ())
        ]

    @property
    def utilisation(self) -> float:
        """The part of the core time in which jobs ran, usefully or not."""
        return round(self.totals.core_seconds / (self.cores * self.duration or 1), 6)

    def use_fractions(self) -> dict[Use, float]:
        whole = self.cores * self.duration or 1
        return {use: part / whole for use, part in self.core_use.between(0, self.duration).items()}


class Run(NamedTuple):
    """One of the runs that are compared."""

    label: str
    """Short, as at the head of a column: "present", or the values of the knobs."""
    settings: Mapping[str, str]
    """The value of each knob that varies."""
    report: Report

    @property
    def title(self) -> str:
        """For a sentence."""
        settings = ", ".join(f"{knob} = {value}" for knob, value in self.settings.items())
        return settings or f"the {self.label}"
