"""The files and attributes that show a DAG's state at one moment. Other programs parse them."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from minicondor.classad import unparse
from minicondor.version import EMULATED

from .model import NodeKind
from .progress import Progress
from .states import (
    DONE,
    FAILED,
    FUTILE,
    NOT_READY,
    POST,
    PRE,
    QUEUED,
    READY,
    DagStatus,
    NodeRun,
    NodeState,
    ProcState,
)

_COUNTED = {
    "Done": DONE,
    "Pre": PRE,
    "Queued": QUEUED,
    "Post": POST,
    "Ready": READY,
    "Unready": NOT_READY,
    "Failed": FAILED,
    "Futile": FUTILE,
}
_NAMES = {PRE: "PRERUN", QUEUED: "SUBMITTED", POST: "POSTRUN", FAILED: "ERROR"}
_ENDINGS = {DagStatus.ABORT: "aborted", DagStatus.RM: "removed"}
_SHAPES = {
    PRE: ("shape=ellipse", "Pre", " style=dotted"),
    QUEUED: ("shape=ellipse", "R", " peripheries=2"),
    POST: ("shape=ellipse", "Post", " style=dotted"),
    DONE: ("shape=ellipse", "Done", " style=bold"),
    FAILED: ("shape=box", "E", ""),
}


def state_name(state: NodeState) -> str:
    return f"STATUS_{_NAMES.get(state, state.name)}"


def debug_stamp(now: float) -> str:
    """The time as each line of .dagman.out starts with it."""
    return time.strftime("%m/%d/%y %H:%M:%S", time.localtime(now))


def job_attributes(progress: Progress) -> dict[str, int]:
    """For the DAGMan job's ad."""
    counts, procs = progress.counts, progress.procs
    nodes = {
        f"DAG_Nodes{name}{'run' if state in (PRE, POST) else ''}": counts[state]
        for name, state in _COUNTED.items()
    }
    return {
        "DAG_Status": int(progress.status),
        "DAG_NodesTotal": counts.total(),
        **nodes,
        "DAG_JobsSubmitted": progress.submitted_procs,
        "DAG_JobsIdle": procs[ProcState.IDLE],
        "DAG_JobsHeld": procs[ProcState.HELD],
        "DAG_JobsRunning": procs[ProcState.RUNNING],
        "DAG_JobsCompleted": progress.completed_procs,
    }


def troubles(progress: Progress, *, is_halted: bool) -> dict[str, str]:
    """The attributes of the DAGMan job that tell `mc_why` what the nodes' jobs do not."""
    failed = progress.first_failed
    return {
        "DAG_Holdup": _holdup(progress, is_halted=is_halted),
        "DAG_FailedNode": failed,
        "DAG_FailedNodeError": progress.runs[failed].error if failed else "",
    }


def _holdup(progress: Progress, *, is_halted: bool) -> str:
    """What a DAG waits for other than its jobs."""
    counts, reasons = progress.counts, []
    if is_halted and not progress.is_stopping:
        reasons.append("its halt file stops it from submitting")
    elif counts[READY] and (limit := progress.reached_limit()):
        reasons.append(f"{limit} holds back the nodes that are ready")
    elif parked := [name for name, nodes in progress.ready.parked.items() if nodes]:
        limit = f"MAXJOBS {parked[0]} {progress.dag.category_limits[parked[0]]}"
        reasons.append(f"{limit} holds back the nodes of that category that are ready")
    for state in PRE, POST:
        if name := next(iter(progress.in_scripts[state]), ""):
            reasons.append(f"node {name} waits for its {state.name} script")
    return "; ".join(reasons)


def table(progress: Progress) -> list[str]:
    """The lines on progress in .dagman.out."""
    figures = [progress.counts[state] for state in _COUNTED.values()]
    return [
        f"DAG status: {progress.status:d} (DAG_STATUS_{progress.status.name})",
        f"Of {progress.counts.total()} nodes total:",
        " Done     Pre   Queued    Post   Ready   Un-Ready   Failed   Futile",
        "  ===     ===      ===     ===     ===        ===      ===      ===",
        "{:5}   {:5}    {:5}   {:5}   {:5}      {:5}    {:5}    {:5}".format(*figures),
        f"{progress.procs[ProcState.HELD]} job proc(s) currently held",
    ]


def rescue_file(progress: Progress, heading: str, now: float, *, resets_retries: bool) -> str:
    """A rescue file or a save point: which nodes are done, and how many retries the rest have."""
    failed = [name for name, run in progress.runs.items() if run.state is FAILED]
    lines = [
        *(f"# {line}" for line in heading.split("\n")),
        time.strftime("# Created %m/%d/%Y %H:%M:%S UTC", time.gmtime(now)),
        "# Rescue DAG version: 2.0.1 (partial)",
        "#",
        f"# Total number of Nodes: {progress.counts.total()}",
        f"# Nodes premarked DONE: {progress.counts[DONE]}",
        f"# Nodes that failed: {progress.counts[FAILED]}",
        f"#   {','.join([*failed, '<ENDLIST>'])}",
        "",
    ]
    for name, node in progress.dag.nodes.items():
        run = progress.runs[name]
        if run.state is DONE and node.kind.has_edges:
            lines.append(f"DONE {name}")
        if node.retries:
            left = node.retries - (0 if resets_retries else run.retry)
            unless = f" UNLESS-EXIT {node.unless_exit}" if node.unless_exit else ""
            lines.append(f"RETRY {name} {left}{unless}")
    return _text(lines)


def status_file(progress: Progress, dags: Sequence[str], now: float, interval: int) -> str:
    """No node is under way in the last one: those that were cut short count as failed."""
    is_over = progress.exit_code is not None
    procs = Counter[ProcState]() if is_over else progress.procs
    runs = {
        name: _as_left(run) if is_over else run
        for name, run in progress.runs.items()
        if progress.dag.nodes[name].kind is not NodeKind.SERVICE
    }
    counts = Counter(run.state for run in runs.values())
    files = ",\n".join(f"    {unparse(name)}" for name in dags)
    ads = [
        {
            "Type": '"DagStatus";',
            "DagFiles": f"{{\n{files}\n  }};",
            "Timestamp": _moment(now),
            "DagStatus": _state_of_whole(progress),
            "NodesTotal": f"{counts.total()};",
            **{f"Nodes{name}": f"{counts[state]};" for name, state in _COUNTED.items()},
            "JobProcsHeld": f"{procs[ProcState.HELD]};",
            "JobProcsIdle": f"{procs[ProcState.IDLE] + procs[ProcState.HELD]}; /* includes held */",
        },
        *(_node_ad(name, run) for name, run in runs.items()),
        {
            "Type": '"StatusEnd";',
            "EndTime": _moment(now),
            "NextUpdate": '0; /* "none" */' if is_over else _moment(now + interval),
        },
    ]
    return "".join(
        _text(["[", *(f"  {name} = {value}" for name, value in ad.items()), "]"]) for ad in ads
    )


def _as_left(run: NodeRun) -> NodeRun:
    """A node of a DAG that is over."""
    state = QUEUED if run.state is QUEUED else run.abandoned_in
    return replace(run, state=FAILED, jobs={}, error=f"Was {state_name(state)}") if state else run


def _node_ad(name: str, run: NodeRun) -> dict[str, str]:
    states, details = list(run.jobs.values()), run.error
    if run.state is QUEUED:
        details = "not_idle" if ProcState.RUNNING in states else "idle"
    return {
        "Type": '"NodeStatus";',
        "Node": f"{unparse(name)};",
        "NodeStatus": _state(run.state),
        "StatusDetails": f"{unparse(details)};",
        "RetryCount": f"{run.retry};",
        "JobProcsQueued": f"{len(states)};",
        "JobProcsHeld": f"{states.count(ProcState.HELD)};",
    }


def _state_of_whole(progress: Progress) -> str:
    ending = _ENDINGS.get(progress.status, "")
    if progress.exit_code is None:
        return _state(QUEUED, f" ({ending})")
    if progress.exit_code:
        return _state(FAILED, f" ({ending or 'failed'})")
    return _state(DONE, " (success)")


def _state(state: NodeState, note: str = "") -> str:
    return f'{state:d}; /* "{state_name(state)}{note}" */'


def _moment(when: float) -> str:
    return f'{int(when)}; /* "{time.ctime(when)}" */'


def dot_file(progress: Progress, header: str, now: float) -> str:
    lines = ["digraph DAG {", f'    label="DAGMan Job status at {time.ctime(now)}";', "", header]
    for name, run in progress.runs.items():
        shape, mark, style = _SHAPES.get(run.state, ("shape=ellipse", "I", ""))
        lines.append(f"    {_quoted(name)} [{shape} label={_quoted(f'{name} ({mark})')}{style}];")
    lines.append("")
    for name, node in progress.dag.nodes.items():
        lines += (f"    {_quoted(name)} -> {_quoted(child)};" for child in node.children)
    return _text([*lines, "}"])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def metrics(progress: Progress, ids: tuple[str, str], rescue: int, began: float, now: float) -> str:
    """`ids` are the clusters of the DAGMan job and of its parent, if it has one."""
    figures: dict[str, object] = {
        "client": "condor_dagman",
        "version": EMULATED,
        "type": "metrics",
        "start_time": round(began, 3),
        "end_time": round(now, 3),
        "duration": round(now - began, 3),
        "exitcode": progress.exit_code,
        "dagman_id": ids[0],
        "parent_dagman_id": ids[1],
        "rescue_dag_number": rescue,
    }
    counted = [node for node in progress.dag.nodes.values() if node.kind is not NodeKind.SERVICE]
    for key, is_dag in ("jobs", False), ("dag_jobs", True):
        nodes = [node for node in counted if (node.kind is NodeKind.SUBDAG) == is_dag]
        states = [progress.runs[node.name].state for node in nodes]
        figures[key] = len(nodes)
        figures |= {f"{key}_failed": states.count(FAILED), f"{key}_succeeded": states.count(DONE)}
    figures["total_jobs"] = len(counted)
    figures["total_jobs_run"] = progress.counts[DONE] + progress.counts[FAILED]
    figures["DagStatus"] = int(progress.status)
    return json.dumps(figures, indent=4, separators=(",", ":")) + "\n"


def _text(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
