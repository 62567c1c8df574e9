"""All that a DAG's state follows from: the nodes' event log, and the lock file.

The log has the jobs' events, and those that DAGMan adds for POST scripts and for nodes without
jobs. The lock file has a line of JSON for each start of a DAGMan, and one for each thing that the
log does not show, such as a PRE script's end, with the number of events that had been read by then.
"""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from minicondor.classad import Ad
from minicondor.dag.files import Files
from minicondor.dag.states import MADE_UP_PROC
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId
from minicondor.jobs.log_writer import Event
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.program import ProgramRuntime

from .state import DagmanState

_RETRY = 1.0
_INPUTS = ("pre_ended", "not_submitted", "provisioned", "halted", "removed")
"""The methods of Progress that a line can stand for."""


class Start(NamedTuple):
    """One DAGMan's line."""

    job: str
    """Its GlobalJobId."""
    cluster: int
    rescue_read: int
    next_rescue: int


class Past(NamedTuple):
    starts: list[Start]
    inputs: list[list[Any]]


def read_lock(files: Files, path: str) -> Past | None:
    """None if there is no lock file. One that HTCondor left has no line that we can read."""
    if not files.exists(path):
        return None
    past = Past([], [])
    for line in files.read_from(path, 0).splitlines():
        with suppress(ValueError):
            match json.loads(line):
                case ["start", str(job), int(cluster), int(read), int(next_rescue)]:
                    past.starts.append(Start(job, cluster, read, next_rescue))
                case [int(), str(name), *_] as entry if name in _INPUTS:
                    past.inputs.append(entry)
    return past


def start_line(start: Start) -> str:
    return "\n" + json.dumps(["start", *start]) + "\n"


class Journal:
    def __init__(self, runtime: ProgramRuntime, state: DagmanState) -> None:
        self._runtime = runtime
        self._state = state.journal
        self._progress = state.progress
        self._log = state.workflow.node_log
        self._retry = Alarm(runtime, "write the journal", self._write)

    def has_grown(self) -> bool:
        """Raises UserError if somebody has cut the log short."""
        size, read = self._runtime.files.size(self._log), self._state.reader.offset
        if size is None or size < read:
            raise UserError(f"{self._log} has been deleted or cut short, so events are lost")
        return size > read

    def read(self, inputs: list[list[Any]] | None = None) -> None:
        """Give the state machine the new events and, in their places, a past DAGMan's `inputs`."""
        state, pending = self._state, list(reversed(inputs or []))
        try:
            events = state.reader.feed(
                self._runtime.files.read_from(self._log, state.reader.offset)
            )
        except OSError as error:
            raise UserError(f"cannot read {self._log}: {error.strerror}") from None
        state.last_batch = len(events)
        for event in *events, None:
            while pending and (event is None or pending[-1][0] <= state.events_read):
                _, name, *arguments = pending.pop()
                if not arguments or arguments[0] in self._progress.runs:
                    getattr(self._progress, name)(*arguments)
            if event is not None:
                state.events_read += 1
                self._progress.logged(event)

    def tell(self, name: str, *arguments: object) -> None:
        """Record one of `_INPUTS`, and give it to the state machine."""
        self._add(self._state.lock, json.dumps([self._state.events_read, name, *arguments]) + "\n")
        getattr(self._progress, name)(*arguments)

    def log(self, job: JobId, *events: Event) -> None:
        """Add events to the nodes' log. They take effect when they are read back."""
        cluster, proc = job if job[0] > 0 else (job[0], 0 if job[0] else MADE_UP_PROC)
        ad, now = Ad({"ClusterId": cluster, "ProcId": proc}), self._runtime.now()
        numbered = (Event(event.code, event.lines, 0 if job[0] else job[1]) for event in events)
        self._add(self._log, "".join(event.text(ad, now) for event in numbered))

    def _add(self, path: str, text: str) -> None:
        self._state.unwritten.append((path, text))
        self._write()

    def _write(self) -> None:
        unwritten = self._state.unwritten
        try:
            while unwritten:
                self._runtime.files.append(*unwritten[0])
                unwritten.popleft()
        except OSError:
            self._retry.within(_RETRY)
