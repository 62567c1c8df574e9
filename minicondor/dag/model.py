"""What a DAG file says: nodes, the edges between them, and settings."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NamedTuple

from minicondor.config.source import Place


class NodeKind(Enum):
    JOB = "JOB"
    SUBDAG = "SUBDAG"
    FINAL = "FINAL"
    SERVICE = "SERVICE"
    PROVISIONER = "PROVISIONER"

    @property
    def has_edges(self) -> bool:
        return self in (NodeKind.JOB, NodeKind.SUBDAG)


class ScriptKind(StrEnum):
    PRE = "PRE"
    POST = "POST"
    HOLD = "HOLD"


class Script(NamedTuple):
    words: tuple[str, ...]
    defer_status: int | None = None
    """If it exits with this, it runs again after `defer_seconds`."""
    defer_seconds: int = 0
    debug_file: str = ""
    debug_streams: str = ""
    """STDOUT, STDERR or ALL: what is kept in that file."""


class Var(NamedTuple):
    name: str
    value: str
    is_appended: bool | None
    """Whether it beats the submit file. None leaves that to DAGMAN_DEFAULT_APPEND_VARS."""


class Abort(NamedTuple):
    on: int
    exit_code: int | None


@dataclass(eq=False, slots=True)
class Node:
    name: str
    kind: NodeKind
    place: Place
    source: str
    """Its submit file or its DAG file. For an inline description, where that stands."""
    folder: str = ""
    """Where its files are and its scripts run, from the DAG's working folder."""
    inline: str | None = None
    is_noop: bool = False
    is_done: bool = False
    parents: list[str] = field(default_factory=list)
    children: list[str] = field(default_factory=list)
    """In the order in which they are declared, as the parents are."""
    scripts: dict[ScriptKind, Script] = field(default_factory=dict)
    variables: dict[str, Var] = field(default_factory=dict)
    """By lower-case name."""
    retries: int = 0
    unless_exit: int | None = None
    pre_skip: int | None = None
    abort: Abort | None = None
    priority: int = 0
    category: str = ""
    save_file: str = ""


class StatusFile(NamedTuple):
    name: str
    interval: int
    always_updates: bool


class DotFile(NamedTuple):
    name: str
    updates: bool
    overwrites: bool
    header: str
    """A file whose text goes at the top of the graph."""


@dataclass(eq=False, slots=True)
class Dag:
    nodes: dict[str, Node] = field(default_factory=dict)
    """In the order in which they are declared."""
    category_limits: dict[str, int] = field(default_factory=dict)
    status_file: StatusFile | None = None
    dot_file: DotFile | None = None
    jobstate_log: str = ""
    config_file: str = ""
    attributes: list[str] = field(default_factory=list)
    """The `name = value` of each SET_JOB_ATTR."""
    imported: list[str] = field(default_factory=list)
    """The variables that ENV GET names."""
    environment: list[str] = field(default_factory=list)
    """What follows each ENV SET."""
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Warnings that are errors unless DAGMAN_USE_STRICT is 0."""
    odd_name: Place | None = None
    """Where a node's name first has a `+`, which a knob may allow."""
