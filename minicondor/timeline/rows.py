"""What the picture shows and says: rows of bars, and a headline."""

from collections.abc import Container, Iterable
from enum import Enum
from typing import NamedTuple

from minicondor.durations import format_duration

from .dags import BETWEEN, critical_paths
from .reading import JobHistory, SlotSpan, Timeline, parent_slot

Period = tuple[float, float]


class BarKind(Enum):
    """What a bar stands for. The values are the legend's words."""

    WAITING = "job waiting"
    HELD = "job on hold"
    RUNNING = "job running"
    DAGMAN = "DAGMan between nodes"
    PAUSED = "job suspended or stopping"
    FREE = "slot free"
    CLAIMED = "slot claimed but idle"
    OWNER = "slot kept by its owner"
    DOWN = "pool down"


class Bar(NamedTuple):
    start: float
    end: float
    kind: BarKind
    text: str
    job: str | None = None


class Row(NamedTuple):
    name: str
    bars: list[Bar]
    note: str = ""


_JOB_BARS = {
    "idle": (BarKind.WAITING, "waiting"),
    "held": (BarKind.HELD, "held"),
    "running": (BarKind.RUNNING, "running"),
}


def path_rows(timeline: Timeline) -> list[Row]:
    """A row for each DAG's critical path."""
    rows = []
    for path in critical_paths(timeline):
        bars = []
        for start, end, status, job, node in path.spans:
            kind = BarKind.DAGMAN if status == BETWEEN else _JOB_BARS[status][0]
            bars.append(Bar(start, end, kind, node if kind is BarKind.RUNNING else "", job))
        rows.append(Row(f"DAG {path.dag.job}", bars, "critical path"))
    return rows


def job_rows(timeline: Timeline) -> list[Row]:
    rows = []
    for job in timeline.jobs:
        bars = []
        for start, end, status in job.spans:
            kind, word = _JOB_BARS[status]
            bars.append(Bar(start, end, kind, f"{word} {format_duration(end - start)}", job.id))
        rows.append(Row(job.id, bars, _outcome(job)))
    return rows


def slot_rows(timeline: Timeline) -> list[Row]:
    carved: dict[str, list[Period]] = {}
    for name, spans in timeline.slots.items():
        if parent := parent_slot(name):
            carved.setdefault(parent, []).extend(span[:2] for span in spans)
    names = _short_names(list(timeline.slots))
    run_ends = {
        (job.id, span.end)
        for job in timeline.jobs
        for span in job.spans
        if span.status == "running"
    }
    rows = []
    for (name, spans), short in zip(timeline.slots.items(), names, strict=True):
        bars = _joined(map(_slot_bar, spans), run_ends)
        if name in carved:
            # A partitionable slot is Unclaimed even when nothing is left of it.
            taken = _union(carved[name])
            bars = [piece for bar in bars for piece in _outside(bar, taken)]
        rows.append(Row(short, bars))
    return rows


def longest_wait(jobs: list[Row]) -> Bar | None:
    waits = (bar for row in jobs for bar in row.bars if bar.kind is BarKind.WAITING)
    return max(waits, key=lambda bar: bar.end - bar.start, default=None)


def headline(timeline: Timeline, wait: Bar | None, slots: list[Row]) -> str:
    if wait is None:
        return "No job waited." if timeline.jobs else "No jobs were in the queue."
    length = format_duration(wait.end - wait.start)
    job = next(job for job in timeline.jobs if job.id == wait.job)
    if job.status == "idle" and wait.end == timeline.duration:
        text = f"job {job.id} is still waiting after {length}"
    else:
        text = f"job {job.id} waited {length}"
    free = _union(bar[:2] for row in slots for bar in row.bars if bar.kind is BarKind.FREE)
    overlap = sum(max(min(end, wait.end) - max(start, wait.start), 0) for start, end in free)
    if format_duration(overlap) == length:
        text += ", and a slot was free all that time"
    elif overlap >= 0.001:
        text += f", and a slot was free for {format_duration(overlap)} of that"
    return f"Longest wait: {text}."


def _outcome(job: JobHistory) -> str:
    def total(status: str) -> str:
        return format_duration(sum(s.end - s.start for s in job.spans if s.status == status))

    if job.submitted < 0:
        return job.status
    if not job.starts:
        return "never started" if job.status == "idle" else job.status
    text = f"waited {total('idle')}, ran {total('running')}"
    return text if job.status in ("completed", "running") else f"{text}, {job.status}"


def _slot_bar(span: SlotSpan) -> Bar:
    if span.job:
        kind = BarKind.RUNNING if span.activity in ("Busy", "Retiring") else BarKind.PAUSED
        return Bar(span.start, span.end, kind, f"job {span.job}", span.job)
    if span.state == "Unclaimed":
        return Bar(span.start, span.end, BarKind.FREE, "free")
    if span.state in ("Owner", "Drained"):
        return Bar(span.start, span.end, BarKind.OWNER, span.state.lower())
    return Bar(span.start, span.end, BarKind.CLAIMED, "")


def _joined(bars: Iterable[Bar], run_ends: Container[tuple[str, float]]) -> list[Bar]:
    """Join the like bars of one run, as where its slot only went from Busy to Retiring."""
    joined: list[Bar] = []
    for bar in bars:
        is_in_a_run = bar.job is not None and (bar.job, bar.start) not in run_ends
        last = joined[-1] if joined and is_in_a_run else None
        if last and (last.end, last.kind, last.job) == (bar.start, bar.kind, bar.job):
            joined[-1] = last._replace(end=bar.end)
        else:
            joined.append(bar)
    return joined


def _short_names(names: list[str]) -> list[str]:
    """Drop the domain from slots' names, if that leaves them distinct."""
    short = [name.partition(".")[0] for name in names]
    return short if len(set(short)) == len(names) else names


def _union(periods: Iterable[Period]) -> list[Period]:
    merged: list[Period] = []
    for start, end in sorted(periods):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _outside(bar: Bar, periods: list[Period]) -> list[Bar]:
    starts = [bar.start, *(max(end, bar.start) for _, end in periods)]
    ends = [*(min(start, bar.end) for start, _ in periods), bar.end]
    return [bar._replace(start=a, end=b) for a, b in zip(starts, ends, strict=True) if a < b]
