"""What a DAG's state machine asks its driver to do, and what it has to tell."""

from typing import NamedTuple

from minicondor.jobs.codes import JobId
from minicondor.jobs.logged_event import LoggedEvent

from .model import ScriptKind


class RunScript(NamedTuple):
    node: str
    kind: ScriptKind


class RemoveJobs(NamedTuple):
    node: str
    reason: str


class LogSkip(NamedTuple):
    """Put PRE_SKIP's event into the nodes' log."""

    node: str


class Save(NamedTuple):
    """A node that is a save point is starting."""

    node: str


class Stop(NamedTuple):
    """Kill the DAG's scripts and remove its jobs. A FINAL node may follow."""

    reason: str


class Rescue(NamedTuple):
    """Write the rescue file."""


class Exit(NamedTuple):
    code: int


class Saw(NamedTuple):
    node: str
    event: LoggedEvent


class JobEnded(NamedTuple):
    node: str
    job: JobId
    result: int


class PartEnded(NamedTuple):
    node: str
    part: ScriptKind | None
    """None for the node's jobs."""
    result: int
    cluster: int = -1
    """That of the node's jobs in this try, if it has had any."""


class Retrying(NamedTuple):
    node: str
    retry: int


News = Saw | JobEnded | PartEnded | Retrying
Instruction = RunScript | RemoveJobs | LogSkip | Save | Stop | Rescue | Exit | News
