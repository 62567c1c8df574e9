"""The JOBSTATE_LOG file: a line for each thing that happens to a node."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress

from minicondor.config.source import Source
from minicondor.dag import instructions as news
from minicondor.dag.model import ScriptKind
from minicondor.dag.states import MADE_UP_PROC
from minicondor.errors import UserError
from minicondor.jobs.event_fields import moment_of
from minicondor.runtime.program import ProgramRuntime

from .debug_log import event_name
from .state import DagmanState

_FIELDS = 7
"""Those of a node's line, or more if its tag has blanks."""


class JobStateLog:
    def __init__(self, runtime: ProgramRuntime, state: DagmanState, path: str) -> None:
        """With no path, it writes nothing."""
        self._runtime = runtime
        self._state = state.job_states
        self._progress = state.progress
        self._path = path

    def start(self, replayed: Iterable[news.News] | None) -> None:
        """After a restart, add the `replayed` events that came while no DAGMan ran."""
        if not self._path:
            return
        written = self._read()
        self.internal(f"DAGMAN_STARTED {self._runtime.environ['CONDOR_ID']}")
        if replayed is None:
            self._state.tries.clear()
            return
        self.internal("RECOVERY_STARTED")
        is_new = False
        for item in replayed:
            if isinstance(item, news.Saw):
                is_new = (item.node, event_name(item.event), _id_of(item)) not in written
            if is_new:
                self.tell(item)
        self.internal("RECOVERY_FINISHED")

    def internal(self, text: str) -> None:
        self._write(self._runtime.now(), f"INTERNAL *** {text} ***")

    def tell(self, item: news.News) -> None:
        if not self._path:
            return
        match item:
            case news.Saw(node, event):
                self.note(node, event_name(event), _id_of(item), moment_of(event).timestamp())
            case news.PartEnded(node, None, result):
                self.note(node, "JOB_FAILURE" if result else "JOB_SUCCESS", str(result))
            case news.PartEnded(node, ScriptKind() as kind, result, cluster):
                self.script(node, kind, "FAILURE" if result else "SUCCESS", cluster)
            case news.Retrying(node):
                self._state.tries.pop(node, None)

    def script(self, node: str, kind: ScriptKind, what: str, cluster: int) -> None:
        job = "-" if cluster < 0 else f"{cluster}.{0 if cluster else MADE_UP_PROC}"
        if kind is not ScriptKind.HOLD:
            self.note(node, f"{kind}_SCRIPT_{what}", job)

    def note(self, node: str, what: str, job: str = "-", when: float | None = None) -> None:
        if not self._path:
            return
        state = self._state
        if node not in state.tries:
            state.tries[node] = state.last_try = state.last_try + 1
        tag = state.tags[node] = state.tags.get(node) or self._tag(node)
        self._write(when or self._runtime.now(), f"{node} {what} {job} {tag} - {state.tries[node]}")

    def _tag(self, name: str) -> str:
        """The submit file's +pegasus_site, or the command that its +job_tag_name names.

        A PRE script's line needs it before there is a job. So, as on HTCondor, only the file's own
        lines count: not an inline description, an include, or a value that has a macro.
        """
        node, values = self._progress.dag.nodes[name], {}
        folder = posixpath.join(self._runtime.cwd, node.folder)
        with suppress(UserError):
            for _place, line in Source(
                node.source, self._runtime.files.read(node.source, folder), []
            ):
                key, _, value = map(str.strip, line.partition("="))
                values[key.lower()] = "" if "$" in value else value.strip('"')
        return values.get((values.get("+job_tag_name") or "+pegasus_site").lower()) or "-"

    def _write(self, when: float, text: str) -> None:
        if self._path:
            with suppress(OSError):
                self._runtime.files.append(self._path, f"{int(when)} {text}\n")

    def _read(self) -> set[tuple[str, ...]]:
        """The node, event and job of each line so far. The numbers of tries go on from there."""
        written = set()
        with suppress(OSError):
            text = self._runtime.files.read_from(self._path, 0).decode("utf-8", "surrogateescape")
            for fields in map(str.split, text.splitlines()):
                if len(fields) >= _FIELDS and fields[-1].isdecimal():
                    written.add(tuple(fields[1:4]))
                    number = self._state.tries[fields[1]] = int(fields[-1])
                    self._state.last_try = max(self._state.last_try, number)
        return written


def _id_of(saw: news.Saw) -> str:
    return "-" if saw.event.cluster < 0 else f"{saw.event.cluster}.{saw.event.proc}"
