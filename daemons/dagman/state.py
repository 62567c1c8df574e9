"""All that a DAGMan knows."""

from collections import Counter, deque
from dataclasses import dataclass, field

from minicondor.dag.model import ScriptKind
from minicondor.dag.node_job import Workflow
from minicondor.dag.progress import Progress
from minicondor.jobs.log_reader import LogReader
from minicondor.protocol.queue import Cluster

ScriptOf = tuple[str, ScriptKind]
"""A node, and one of its scripts."""


@dataclass(slots=True)
class JournalState:
    lock: str
    """The path of the lock file."""
    reader: LogReader
    events_read: int = 0
    last_batch: int = 0
    """How many of those came in the latest reading."""
    unwritten: deque[tuple[str, str]] = field(default_factory=deque)
    """What the disk has not yet taken for the nodes' log or the lock file, each with its path."""


@dataclass(slots=True)
class ScriptsState:
    waiting: dict[ScriptKind, deque[str]] = field(default_factory=dict)
    running: dict[int, ScriptOf] = field(default_factory=dict)
    deferrals: Counter[ScriptOf] = field(default_factory=Counter)
    last_key: int = 0


@dataclass(slots=True)
class SubmittingState:
    refusals: int = 0
    """How many submits in a row the schedd has refused."""
    in_a_row: int = 0
    """How many clusters it has made since it last had no node to submit."""
    checked: set[str] = field(default_factory=set)
    """The submit descriptions whose warnings have been given."""
    unsent: dict[str, tuple[Cluster, ...]] = field(default_factory=dict)
    """By node, the jobs that count as queued and that the schedd has yet to take."""


@dataclass(slots=True)
class ReportsState:
    shown: list[str] = field(default_factory=list)
    """The last table in .dagman.out."""
    published: dict[str, int] = field(default_factory=dict)
    troubles: dict[str, str] = field(default_factory=dict)
    outdated: set[str] = field(default_factory=set)
    """The reports that have changed, and wait for their time."""
    drawings: int = 0


@dataclass(slots=True)
class JobStatesState:
    tries: dict[str, int] = field(default_factory=dict)
    """By node, the number of its latest try among those of all nodes."""
    last_try: int = 0
    tags: dict[str, str] = field(default_factory=dict)
    """By node, what its submit file gives for the log's fifth field."""


@dataclass(slots=True)
class DagmanState:
    workflow: Workflow
    progress: Progress
    began: float
    rescue_read: int
    next_rescue: int
    journal: JournalState
    scripts: ScriptsState = field(default_factory=ScriptsState)
    submitting: SubmittingState = field(default_factory=SubmittingState)
    reports: ReportsState = field(default_factory=ReportsState)
    job_states: JobStatesState = field(default_factory=JobStatesState)
    is_halted: bool = False
