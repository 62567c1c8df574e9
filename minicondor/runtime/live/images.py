"""Tries a job's container before the job starts, so that a bad image does not pass for its exit."""

import os
import threading

from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.urls import is_url
from minicondor.sandbox.container import container_of
from minicondor.sandbox.environment import environment
from minicondor.sandbox.failures import holding
from minicondor.sandbox.transfer import Transfer

from ..executor import Work
from .programs import run_program

_NO_TEST = "/.singularity.d/actions/test"
"""Apptainer names this if it has started a folder that it did not build, and so has no test."""


async def try_image(
    config: Config, work: Work, transfer: Transfer, scratch: str, stopped: threading.Event
) -> None:
    """Raises FailedError, unless `stopped` is set. A job with no container passes."""
    stage, slot = work
    with holding(HoldCode.SINGULARITY_TEST_FAILED, "Cannot start the job's container"):
        container = container_of(config, stage.job, slot, transfer, scratch)
        if container is None or stopped.is_set():
            return
        if not is_url(container.image):
            os.stat(container.image)
        if not config.boolean("SINGULARITY_RUN_TEST_BEFORE_JOB"):
            return
        inside = environment(config, stage, slot, scratch, transfer.folder)
        variables = container.environment(inside)
        patience = config.number("MAX_FILE_TRANSFER_PLUGIN_LIFETIME")
        ran = await run_program(container.command("test"), variables, scratch, stopped, patience)
        if ran.failure and _NO_TEST not in ran.failure and not stopped.is_set():
            raise UserError(f"Apptainer's test of {container.image} {ran.failure}")
