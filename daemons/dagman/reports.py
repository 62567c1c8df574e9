"""Keeps up to date what shows a DAG's state: the DAGMan job's ad, and the files beside the DAG."""

import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress

from minicondor.classad import Ad, Stored
from minicondor.dag import snapshots
from minicondor.dag.paths import DagPaths
from minicondor.errors import UserError
from minicondor.jobs.codes import id_of
from minicondor.protocol.queue import Edit, Selection
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.program import ProgramRuntime

from .debug_log import DebugLog
from .state import DagmanState

LOG_READ = "DAG_NodesLogBytesRead"
"""In the job's ad, so that a restarted DAGMan can tell that the log has lost events."""

_QUICKEST_AD, _QUICKEST_FILE = 0.1, 1.0


def edit_job(runtime: ProgramRuntime, job: Ad, changes: Mapping[str, Stored]) -> bool:
    """Set attributes of the DAGMan job. Say whether the schedd has saved them."""
    try:
        runtime.call(Edit(Selection((id_of(job),)), Ad(changes)))
    except UserError:
        return False
    return True


class Reports:
    def __init__(self, runtime: ProgramRuntime, state: DagmanState, debug_log: DebugLog) -> None:
        self._runtime = runtime
        self._dagman = state
        self._state = state.reports
        self._progress = state.progress
        self._debug_log = debug_log
        self._paths = DagPaths(runtime.cwd, state.workflow.options)
        self._rest: Alarms[str] = Alarms(runtime, "report again", self._rested)
        dag, interval = state.progress.dag, state.progress.policy.update_interval
        # Each report's writer, and the least time between two writings.
        self._kinds: dict[str, tuple[Callable[[], object], float]] = {
            "counts": (self.publish, interval or _QUICKEST_AD),
            "troubles": (self._publish_troubles, _QUICKEST_AD),
        }
        if dag.status_file:
            self._kinds["status"] = (
                self._write_status,
                max(dag.status_file.interval, _QUICKEST_FILE),
            )
        if dag.dot_file and dag.dot_file.updates:
            self._kinds["dot"] = self.draw, _QUICKEST_FILE

    def changed(self) -> None:
        """Call this when the DAG's state may have changed."""
        table = snapshots.table(self._progress)
        if table != self._state.shown:
            self._state.shown = table
            self._debug_log.say(*table)
        for kind in self._kinds:
            if self._rest.due(kind) is None:
                self._report(kind)
            else:
                self._state.outdated.add(kind)

    def publish(self, more: Mapping[str, Stored] | None = None) -> bool:
        """Put the counts into the DAGMan job's ad. Say whether the schedd has saved them."""
        counts = snapshots.job_attributes(self._progress)
        counts[LOG_READ] = self._dagman.journal.reader.offset
        if counts == self._state.published and not more:
            return True
        changes = {**counts, "DAG_AdUpdateTime": int(self._runtime.now()), **(more or {})}
        is_saved = edit_job(self._runtime, self._dagman.workflow.job, changes)
        self._state.published = counts if is_saved else {}
        return is_saved

    def draw(self) -> None:
        dot, header = self._progress.dag.dot_file, ""
        if dot is None:
            return
        with suppress(UserError):
            header = dot.header and self._runtime.files.read(dot.header, self._paths.cwd)
        name = dot.name if dot.overwrites else f"{dot.name}.{self._state.drawings}"
        self._state.drawings += 1
        self._write(name, snapshots.dot_file(self._progress, header, self._runtime.now()))

    def write_rescue(self) -> None:
        if number := self._dagman.next_rescue:
            name, dag = self._paths.rescue(number), self._paths.options.dags[0]
            self._debug_log.say(f"Writing Rescue DAG to {name}...")
            heading = f"Rescue DAG file, created after running\n  the {dag} DAG file"
            self._write_state(name, heading, resets_retries=self._progress.policy.resets_retries)

    def write_save_point(self, node: str) -> None:
        given, files = self._progress.dag.nodes[node].save_file, self._runtime.files
        path = self._paths.absolute(self._paths.save_point(given))
        self._debug_log.say(f"Writing Save File to {path}...")
        with suppress(OSError):  # Then the writing fails too, and says why.
            if "/" not in given:
                files.make_folder(posixpath.dirname(path))
            if files.exists(path):
                files.rename(path, f"{path}.old")
        self._write_state(path, f"Save file written at Start Node {node}", resets_retries=True)

    def write_last(self) -> None:
        state, now = self._dagman, self._runtime.now()
        self._debug_log.say(*snapshots.table(self._progress))
        for kind in "troubles", "status", "dot":
            if kind in self._kinds:
                self._kinds[kind][0]()
        job = state.workflow.job
        ids = str(job.integer("ClusterId")), str(job.integer("DAGManJobId") or "")
        name = self._paths.beside("metrics")
        self._write(
            name, snapshots.metrics(self._progress, ids, state.rescue_read, state.began, now)
        )
        self._debug_log.say(f"Wrote metrics file {name}.")

    def _report(self, kind: str) -> None:
        write, gap = self._kinds[kind]
        self._state.outdated.discard(kind)
        write()
        self._rest.set(kind, gap)

    def _rested(self, kind: str) -> None:
        status = self._progress.dag.status_file
        if kind in self._state.outdated or (kind == "status" and status and status.always_updates):
            self._report(kind)
            self._debug_log.flush()

    def _publish_troubles(self) -> None:
        troubles = snapshots.troubles(self._progress, is_halted=self._dagman.is_halted)
        job = self._dagman.workflow.job
        if troubles != self._state.troubles and edit_job(self._runtime, job, troubles):
            self._state.troubles = troubles

    def _write_status(self) -> None:
        if status := self._progress.dag.status_file:
            dags, now = self._paths.options.dags, self._runtime.now()
            self._write(
                status.name, snapshots.status_file(self._progress, dags, now, status.interval)
            )

    def _write_state(self, name: str, heading: str, *, resets_retries: bool) -> None:
        now = self._runtime.now()
        self._write(
            name, snapshots.rescue_file(self._progress, heading, now, resets_retries=resets_retries)
        )

    def _write(self, name: str, text: str) -> None:
        try:
            self._runtime.files.write(self._paths.absolute(name), text)
        except OSError as error:
            self._debug_log.say(f"ERROR: cannot write {name}: {error.strerror}")
