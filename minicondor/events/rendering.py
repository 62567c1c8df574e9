"""Events as log entries, and the entries that a timeline needs as events again."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from minicondor.jobs.codes import JobId, JobStatus, format_id, id_of
from minicondor.scheduling.causes import Cause, Rejection, Verdict

from . import records
from .records import DaemonEvent, Logged

LogLine = dict[str, Any]
"""One line of a log: `time`, `level`, `daemon` and `event`, and then the event's own facts."""

_HEADING = ("time", "level", "daemon", "event")
_MOST_LISTED = 8
_SKIPS = (Verdict.FIRST_PROC_ONLY, Verdict.OTHER_SCHEDULER)


def render(event: DaemonEvent) -> tuple[str, dict[str, object]]:
    """An event's words, and its facts as plain data."""
    match event:
        case records.Acted(action, jobs, reason):
            return action.value, {"jobs": list(map(format_id, jobs)), "reason": reason}
        case records.GangWaits(job, verdict):
            words = "skipped" if verdict in _SKIPS else event.words
            return words, {"job": format_id(job), "reason": verdict.value}
        case records.Rejected(request, rejection):
            return event.words, {"job": format_id(id_of(request.job)), "reason": _why(rejection)}
        case records.CycleEnded(rescheduled, matches, rejections):
            cause = "RESCHEDULE" if rescheduled else "timer"
            return event.words, {"cause": cause, "matches": matches, "rejections": rejections}
    facts = {}
    for name in event.__match_args__:  # type: ignore[attr-defined]
        value = getattr(event, name)
        if value is not None or name == "job":
            facts[name] = _plain(name, value)
    return event.words, facts


def _plain(name: str, value: Any) -> object:
    if name == "job":
        return value and format_id(value)
    if name == "jobs":
        return list(map(format_id, value))
    return value.name.lower() if isinstance(value, JobStatus) else value


def _why(rejection: Rejection) -> str:
    return {
        Cause.MAX_JOBS_RUNNING: "the schedd is at MAX_JOBS_RUNNING",
        Cause.CONCURRENCY_LIMIT: f"concurrency limit {rejection.limit} reached",
        Cause.SUBMITTER_CEILING: "the submitter is at their ceiling",
        Cause.GROUP_QUOTA: f"the group {rejection.limit} is at its quota",
        Cause.FAIR_SHARE: "the submitter has had their share of this cycle",
        Cause.WAITING_FOR_CYCLE: "a partitionable slot that has room was matched already",
        Cause.COSTLY_MATCHING: "the submitter's matches have taken all the work that is allowed",
        Cause.NO_MATCH: "no free slot matches",
    }[rejection.cause]


def entry_of(logged: Logged) -> LogLine:
    """An event as a live daemon's log holds it."""
    time, daemon, event = logged
    words, facts = render(event)
    return {"time": time, "level": event.level, "daemon": daemon, "event": words, **facts}


def _job(text: str) -> JobId:
    cluster, _, proc = text.partition(".")
    return int(cluster), int(proc)


_READERS: dict[str, Callable[[LogLine], DaemonEvent]] = {
    records.Submitted.words: lambda e: records.Submitted([*map(_job, e["jobs"])], e["submitter"]),
    records.StatusChanged.words: lambda e: records.StatusChanged(
        [*map(_job, e["jobs"])], JobStatus[e["status"].upper()]
    ),
    records.NotStarted.words: lambda e: records.NotStarted([*map(_job, e["jobs"])]),
    records.Executing.words: lambda e: records.Executing([*map(_job, e["jobs"])]),
    records.SlotChanged.words: lambda e: records.SlotChanged(
        e["slot"], e["state"], e["activity"], e["job"] and _job(e["job"])
    ),
    records.CycleEnded.words: lambda e: records.CycleEnded(
        e["cause"] != "timer", e["matches"], e["rejections"]
    ),
    records.RescheduleDropped.words: lambda e: records.RescheduleDropped(
        e["wanted_because"], e["reason"]
    ),
    records.Died.words: lambda e: records.Died(e["name"]),
    records.Ready.words: lambda e: records.Ready(),
    records.PoolDown.words: lambda e: records.PoolDown(),
}


def events_in(entries: Iterable[LogLine]) -> Iterator[Logged]:
    """Read back the events that a timeline is made of. Any other comes as a bare DaemonEvent."""
    for entry in entries:
        read = _READERS.get(entry["event"])
        yield Logged(entry["time"], entry["daemon"], read(entry) if read else DaemonEvent())


def concerns(entry: LogLine, word: str) -> bool:
    """Whether an entry is about a job, a cluster, a slot, a daemon or a node."""
    jobs = entry.get("jobs") or [entry.get("job") or ""]
    return (
        word in (entry["daemon"], entry.get("slot"), *entry.get("slots", ()), *jobs)
        or word.lower() in entry["daemon"].split(".")
        or word == (entry.get("slot") or "").partition("@")[2]
        or any(job.startswith(f"{word}.") for job in jobs)
    )


def describe(entry: LogLine) -> str:
    facts = (
        f"{name}={_brief(value)}"
        for name, value in entry.items()
        if name not in _HEADING and value is not None
    )
    level = "" if entry["level"] == "info" else f"{entry['level'].upper()} "
    return f"{entry['daemon']:<13} {level}{entry['event']} {' '.join(facts)}".rstrip()


def _brief(value: object) -> str:
    if isinstance(value, list) and len(value) > _MOST_LISTED:
        return f"[{_brief(value[0])}, ... {_brief(value[-1])}] ({len(value)})"
    return json.dumps(value, ensure_ascii=False)
