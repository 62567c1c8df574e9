"""The STARTD_CRON jobs of a config: scripts whose output goes into the slots' ads."""

import os
import re
from enum import Enum
from typing import NamedTuple

from minicondor.classad import Expr
from minicondor.errors import UserError
from minicondor.jobs import words

from .reader import at
from .values import Config, remembered

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


class Mode(Enum):
    PERIODIC = "periodic"
    WAIT_FOR_EXIT = "waitforexit"
    ONE_SHOT = "oneshot"
    ON_DEMAND = "ondemand"


class CronJob(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    """What it has beyond the startd's."""
    folder: str
    mode: Mode
    period: int
    kills: bool
    """A run that is still going when the next is due is killed."""
    reruns: bool
    """A reconfig runs it again."""
    condition: Expr | None
    prefix: str
    slots: list[str]
    """The SlotIDs of the slots that take its output. If it is empty, all do."""


@remembered
def cron_jobs(config: Config) -> tuple[dict[str, CronJob], list[str]]:
    """A startd's jobs by name, and what is wrong with those that it skips, as HTCondor's does."""
    jobs, problems = {}, []
    for name in dict.fromkeys(config.names("STARTD_CRON_JOBLIST")):
        try:
            with at(config.where("STARTD_CRON_JOBLIST")):
                jobs[name] = _job(config, f"STARTD_CRON_{name}_")
        except UserError as error:
            problems.append(f"{error}; the cron job {name} is skipped")
    return jobs, problems


def _job(config: Config, stem: str) -> CronJob:
    program, arguments, variables = (
        config.text(stem + part) for part in ("EXECUTABLE", "ARGS", "ENV")
    )
    if not program:
        raise UserError(f"{stem}EXECUTABLE is not set")
    try:
        mode = Mode(config.text(f"{stem}MODE").lower() or "periodic")
    except ValueError:
        raise UserError(f"{stem}MODE must be Periodic, WaitForExit, OneShot or OnDemand") from None
    given = re.match(r"(\d{1,9})([smh]|$)", config.text(f"{stem}PERIOD").lower())
    period = int(given[1]) * _SECONDS[given[2]] if given else 0
    if (mode is Mode.PERIODIC and not period) or (mode is Mode.WAIT_FOR_EXIT and not given):
        raise UserError(f"{stem}PERIOD must be a time such as 30, 30s, 5m or 1h")
    folder = os.path.join(config.text("LOG"), config.text(f"{stem}CWD"))
    return CronJob(
        command=[os.path.join(folder, program), *words.split_command(arguments)],
        environment=words.typed_environment(variables),
        folder=folder,
        mode=mode,
        period=period,
        kills=config.boolean(f"{stem}KILL", False),
        reruns=config.boolean(f"{stem}RECONFIG_RERUN", False),
        condition=config.expr(f"{stem}CONDITION"),
        prefix=config.text(f"{stem}PREFIX"),
        slots=config.names(f"{stem}SLOTS"),
    )
