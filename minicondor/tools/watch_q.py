"""mc_watch_q: shows the progress of jobs, until a condition holds."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.streams import warn

from .options import Command, Flag
from .watch_q_jobs import ACTIVE, Job, Watched
from .watch_q_screen import Screen

_PARTS = {
    "table": "the table",
    "progress": "the bar of all jobs",
    "row-progress": "the bar of each row",
    "summary": "the totals",
    "updated-at": "the time",
    "refresh": "drawing over the last output, as on a terminal",
}
COMMAND = Command(
    "mc_watch_q",
    "[FLAGS]",
    "Follow the event logs of your jobs, and show their progress every two seconds.",
    [
        Flag("u|sers", "USER...", "the jobs of these users"),
        Flag("cl|usters", "CLUSTER...", "these clusters"),
        Flag("l|arger-than", "CLUSTER", "only this cluster and later ones"),
        Flag("f|iles", "LOG...", "the jobs in these event logs"),
        Flag("b|atches", "NAME...", "these batches"),
        Flag("e|xit", "all|any|none,active|done|idle|held[,STATUS]", "exit when this holds"),
        Flag("g|roupby", "batch|log|cluster", "what a row stands for"),
        Flag("summary-type", "totals|percentages", "how the totals are given"),
        *(Flag(part, "", f"turn on {what}") for part, what in _PARTS.items()),
        *(Flag(f"no-{part}", "", f"turn off {what}") for part, what in _PARTS.items()),
        Flag("color no-color abbreviate no-abbreviate", "", "change nothing"),
    ],
)

_INTERVAL = 2


_CONDITIONS: dict[str, Sequence[int]] = {
    "active": ACTIVE,
    "done": (JobStatus.COMPLETED,),
    "idle": (JobStatus.IDLE,),
    "held": (JobStatus.HELD,),
}
_QUANTIFIERS: dict[str, Callable[[Iterable[bool]], bool]] = {
    "all": all,
    "any": any,
    "none": lambda truths: not any(truths),
}


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options.positionals:
        raise UserError(f"put -clusters, -users or -files before {options.positionals[0]}")
    exits = list(map(_exit_condition, options.values("exit")))
    watched = Watched(options, session)
    if not watched.logs:
        warn("No jobs found, exiting...")
        return 0
    screen, due = Screen(options), session.now()
    while True:
        jobs = list(watched.jobs())
        met = next((each for each in exits if each.holds(jobs)), None)
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(session.now()))
        if met or session.now() >= due:
            screen.draw([job for job in jobs if job.row], watched.planned(), stamp)
            due = session.now() + _INTERVAL
        if met:
            print(f'Exiting with code {met.status} because of condition "{met}" at {stamp}')
            return met.status
        if not session.has_job_files:  # Nobody could interrupt a simulation.
            return 0
        watched.logs[0].await_more(due)


class _Exit(NamedTuple):
    quantifier: str
    condition: str
    status: int

    def holds(self, jobs: Sequence[Job]) -> bool:
        wanted = _CONDITIONS[self.condition]
        return _QUANTIFIERS[self.quantifier](job.status in wanted for job in jobs)

    def __str__(self) -> str:
        return f"{self.quantifier} {self.condition}"


def _exit_condition(text: str) -> _Exit:
    match = re.fullmatch(r"(\w+),(\w+)(?:,([0-9]{1,3}))?", text)
    if not (match and match[1] in _QUANTIFIERS and match[2] in _CONDITIONS):
        raise UserError(
            f"-exit {text} is no condition: write one of {', '.join(_QUANTIFIERS)}, a comma, one "
            f"of {', '.join(_CONDITIONS)}, and perhaps a comma and an exit status"
        )
    return _Exit(match[1], match[2], int(match[3] or 0))
