"""The scripts by which a machine describes itself, as far as loading a config deals with them.

Only a live pool that copies no site runs any. An inventory is run as the config is read, and its
output is kept in the config, so that no startd waits for it.
"""

import os
import re
from collections.abc import Iterator, Mapping

from minicondor.errors import UserError

from .resources import PRINTED, SCRIPT
from .source import read_command, split_rows
from .values import Config

_RUNS_NONE = "a simulated pool or a copied site runs no script"
FOR_CRON = "a scenario's `attributes` step"
"""What a warning suggests in place of a cron job that is not run."""


def take_inventories(
    config: Config, cwd: str, environ: Mapping[str, str], warnings: list[str], *, may_run: bool
) -> Iterator[tuple[str, str]]:
    """For each inventory script, the knob that is to hold its output, and that output."""
    for defined in config.defined():
        match = re.fullmatch(rf"(?i)(?:(.*)\.)?{SCRIPT}(\w+)", defined)
        if not match:
            continue
        prefix, name = match.groups()
        scoped, is_gpus = config.scoped("STARTD", prefix), name.lower() == "gpus"
        if scoped.text(PRINTED + name) or (is_gpus and scoped.integer("MINICONDOR_GPUS")):
            continue
        try:
            command = scoped.text(SCRIPT + name)
            printed = _inventory(command, cwd, environ, warnings, may_run) if command else ""
        except UserError as error:
            printed = ""
            way_out = f"Set {PRINTED}{name} to what the script would print"
            if is_gpus:
                way_out = "MINICONDOR_GPUS = 2 gives it pretend ones"
            place = config.where(defined)
            warnings.append(f"{place}: {error}, so the machine has no {name}. {way_out}")
        yield f"{prefix}.{PRINTED}{name}" if prefix else PRINTED + name, printed


def _inventory(
    command: str, cwd: str, environ: Mapping[str, str], warnings: list[str], may_run: bool
) -> str:
    program = command.split()[0]
    if program.endswith("/condor_gpu_discovery") and not (may_run and os.path.exists(program)):
        raise UserError("no device is detected")
    if not may_run:
        raise UserError(_RUNS_NONE)
    return "\n".join(split_rows(program, read_command(command, cwd, environ, warnings), []))


def cron_warnings(config: Config, *, may_run: bool) -> Iterator[str]:
    """Warn of each STARTD_CRON job that will print nothing."""
    for defined in config.defined():
        prefix, _, knob = defined.rpartition(".")
        if knob.upper() != "STARTD_CRON_JOBLIST":
            continue
        from .cron import cron_jobs

        jobs, problems = cron_jobs(config.scoped("STARTD", prefix or None))
        yield from problems
        place = config.where(defined)
        if not may_run and jobs:
            yield (
                f"{place}: {_RUNS_NONE}, so give what {', '.join(jobs)} would print with "
                f"{FOR_CRON}, or with STARTD_ATTRS"
            )
        for name, job in jobs.items():
            if may_run and not os.access(job.command[0], os.X_OK):
                yield (
                    f"{place}: {job.command[0]} cannot be run here, so give what the cron job "
                    f"{name} would print with STARTD_ATTRS"
                )
