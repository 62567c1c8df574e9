"""What each DAG's time went on, along its critical path."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from minicondor.durations import format_duration
from minicondor.streams import printable
from minicondor.timeline.dags import BETWEEN, CriticalPath, critical_paths
from minicondor.timeline.reading import Timeline

from .job_figures import JobFigures
from .section import Section
from .wait_kinds import Wait

_NEGOTIATOR_TIMERS = (
    Wait.CYCLE_DELAY,
    Wait.PERIODIC_CYCLE,
    Wait.DROPPED_RESCHEDULE,
    Wait.MATCHED_ONCE,
)
_WORDS = {
    "running": "its jobs ran",
    "held": "a job was on hold",
    BETWEEN: "DAGMan waited for its next cycle, under -maxidle, or to run a script again",
}
_MOST_NODES = 12
_MOST_DAGS = 8


class DagFigures(NamedTuple):
    id: str
    file: str
    exit_code: int
    path: list[str]
    by_status: dict[str, float]
    """The seconds along the path in which no job was idle."""
    waits: dict[Wait, float]

    @property
    def duration(self) -> float:
        return round(sum([*self.by_status.values(), *self.waits.values()]), 6)

    @property
    def dagman_timers(self) -> float:
        return self.by_status.get(BETWEEN, 0.0)

    @property
    def negotiator_timers(self) -> float:
        return round(sum(self.waits.get(wait, 0.0) for wait in _NEGOTIATOR_TIMERS), 6)

    def data(self) -> dict[str, object]:
        return {
            "id": self.id,
            "file": self.file,
            "exit": self.exit_code,
            "duration": self.duration,
            "critical_path": self.path,
            "running": self.by_status.get("running", 0.0),
            "held": self.by_status.get("held", 0.0),
            "dagman_timers": self.dagman_timers,
            "negotiator_timers": self.negotiator_timers,
            "waited_for": {wait.code: seconds for wait, seconds in self.waits.items()},
        }


def dag_figures(timeline: Timeline, jobs: Mapping[str, JobFigures]) -> list[DagFigures]:
    return [_figures(path, jobs) for path in critical_paths(timeline)]


def _figures(path: CriticalPath, jobs: Mapping[str, JobFigures]) -> DagFigures:
    by_status: defaultdict[str, float] = defaultdict(float)
    waits: defaultdict[Wait, float] = defaultdict(float)
    for span in path.spans:
        if span.status != "idle":
            by_status[span.status] = round(by_status[span.status] + span.end - span.start, 6)
            continue
        for wait, start, end in jobs[span.job].waits:
            if (seconds := min(end, span.end) - max(start, span.start)) > 0:
                waits[wait] = round(waits[wait] + seconds, 6)
    dag = path.dag
    return DagFigures(dag.job, dag.file, dag.exit_code, path.nodes, dict(by_status), dict(waits))


def dag_sections(dags: list[DagFigures]) -> list[Section]:
    """For the DAGs that took longest."""
    longest = sorted(dags, key=lambda dag: -dag.duration)[:_MOST_DAGS]
    return [Section(f"DAG {dag.id}", list(_sentences(dag))) for dag in dags if dag in longest]


def _sentences(dag: DagFigures) -> Iterator[str]:
    fate = f"failed with exit code {dag.exit_code}" if dag.exit_code else "succeeded"
    nodes = list(dag.path)
    if len(nodes) > _MOST_NODES:
        nodes[4:-4] = [f"({len(nodes) - 8:,} more)"]
    yield printable(f"DAG {dag.id} ({dag.file}) {fate} after {format_duration(dag.duration)}.")
    yield printable(f"Its critical path: {', '.join(nodes) or 'no node'}.")
    yield (
        f"On that path, DAGMan's timers took {format_duration(dag.dagman_timers)}, "
        f"and the negotiator's {format_duration(dag.negotiator_timers)}:"
    )
    parts = {_WORDS[status]: seconds for status, seconds in dag.by_status.items()}
    parts |= {f"a job waited {wait.value}": seconds for wait, seconds in dag.waits.items()}
    for words, seconds in sorted(parts.items(), key=lambda part: -part[1]):
        yield f"  {format_duration(seconds):>7} {words}"
