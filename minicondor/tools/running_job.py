"""Finding a job that runs, for the tools that look into its slot."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import JobId, JobStatus, format_id, job_numbers
from minicondor.protocol.claims import Member
from minicondor.protocol.inside import FindNode, NodeFiles, ShowFiles
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import Act, QueryQueue, Selection
from minicondor.streams import note

_LONGEST_PAUSE = 0.5


class RunningNode(NamedTuple):
    job: JobId
    place: Member
    files: NodeFiles


def require_real_jobs(tool: str, session: Session) -> None:
    if not session.has_job_files:
        raise UserError(f"{tool} needs a live pool: a simulated job has no process and no files")


def node_named(word: str) -> tuple[JobId, int]:
    """Parse CLUSTER, CLUSTER.PROC or CLUSTER.PROC.NODE."""
    if not (numbers := job_numbers(word)):
        raise UserError(f"{word} is not a job: give CLUSTER, CLUSTER.PROC or CLUSTER.PROC.NODE")
    cluster, proc, node = (*numbers, 0, 0)[:3]
    return (cluster, proc), node


def find_node(session: Session, job: JobId, node: int, *, wait: bool) -> RunningNode:
    """With `wait`, an idle job is waited for."""
    name, pause, began = format_id(job), 0.01, time.monotonic()
    told = False
    while True:
        if place := session.call(FindNode(job, node)):
            # The run may be over before the startd answers.
            with suppress(Refused):
                files = session.call_at(place.startd, ShowFiles(place.claim_id))
                return RunningNode(job, place, files)
        ads = session.call(QueryQueue(Selection((job,)), ("JobStatus", "HoldReason"))).jobs
        if not ads:
            raise UserError(f"job {name} is not in the queue")
        status = ads[0].integer("JobStatus")
        if status == JobStatus.HELD:
            raise UserError(f"job {name} is held: {ads[0].string('HoldReason')}")
        if status != JobStatus.RUNNING and not (wait and status == JobStatus.IDLE):
            hint = ": -auto-retry waits for it" if status == JobStatus.IDLE else ""
            raise UserError(f"job {name} is not running{hint}")
        if not told and time.monotonic() - began > 2:
            note(f"Waiting for job to start... `mc_why {name}` says why it has not.")
            told = True
        time.sleep(pause := min(pause * 1.5, _LONGEST_PAUSE))


@contextmanager
def removed_on_failure(job: JobId, session: Session) -> Iterator[None]:
    """Remove a job if the tool that waits for it fails, or gets a signal to stop."""

    def interrupt(number: int, _: object) -> None:
        raise UserError(f"Killed by {signal.Signals(number).name}.")

    stops = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, interrupt) for number in stops if is_main}
    try:
        yield
    except BaseException:
        reason = f"the tool that waited for it has ended (by user {session.user})"
        session.call(Act(Action.REMOVE, Selection((job,)), reason))
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
