"""The attributes that an event has in HTCondor's bindings and in XML, read out of its text."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime

from minicondor.classad import ParseError, parse_ads

from .logged_event import LoggedEvent

_EXECUTE = (r"executing on host: (?P<ExecuteHost>.*)", r"^\tSlotName: (?P<SlotName>.*)")
_ENDING = (
    r"^\t\(1\) Normal termination \(return value (?P<ReturnValue>\d+)",
    r"^\t\(0\) Abnormal termination \(signal (?P<TerminatedBySignal>\d+)",
    r"^\t\(1\) Corefile in: (?P<CoreFile>.*)",
    *(
        rf"^\t\t(?P<{span}{side}Usage>Usr .*?) +- +{span} {side} Usage"
        for span in ("Run", "Total")
        for side in ("Remote", "Local")
    ),
    *(
        rf"^\t(?P<{prefix}{way}Bytes>\d+) +- +{span} Bytes {way} By"
        for span, prefix in (("Run", ""), ("Total", "Total"))
        for way in ("Sent", "Received")
    ),
)
_NODE = r"\ANode (?P<Node>\d+)"
_EVICTION_REASON = r"Received By Job\n(\t\(\d\) .*\n)*\t(?!\(\d\) |Partitionable)(?P<Reason>.+)"
_CODES = r"\tCode (?P<HoldReasonCode>\d+) Subcode (?P<HoldReasonSubCode>-?\d+)\Z"
_REASON = r"\A.*\n[\t ]+(?P<Reason>.+)"

_KINDS: dict[int, tuple[str, ...]] = {
    0: ("Submit", r"from host: (?P<SubmitHost>.*)(\n +(?P<LogNotes>.*))?(\n +(?P<UserNotes>.*))?"),
    1: ("Execute", *_EXECUTE),
    4: ("JobEvicted", *_ENDING, _EVICTION_REASON),
    5: ("JobTerminated", *_ENDING),
    6: (
        "JobImageSize",
        r"updated: (?P<Size>\d+)",
        r"(?P<MemoryUsage>\d+) +- +MemoryUsage",
        r"(?P<ResidentSetSize>\d+) +- +ResidentSetSize",
    ),
    7: ("ShadowException", r"\A.*\n\t(?P<Message>.*)", *_ENDING),
    8: ("Generic", r"(?P<Info>.*)"),
    9: ("JobAborted", _REASON),
    10: ("JobSuspended", r"suspended: (?P<NumberOfPIDs>\d+)"),
    11: ("JobUnsuspended",),
    12: (
        "JobHeld",
        r"\A.*\n\t(?P<HoldReason>.*)",
        _CODES,
    ),
    13: ("JobRelease", _REASON),
    14: ("NodeExecute", _NODE, *_EXECUTE),
    15: ("NodeTerminated", _NODE, *_ENDING),
    16: ("PostScriptTerminated", *_ENDING, r"^ +DAG Node: (?P<DAGNodeName>.*)"),
    21: (
        "RemoteError",
        r"from (?P<Daemon>\S+) on (?P<ExecuteHost>.*):\n\t(?P<ErrorMsg>.*)",
        _CODES,
    ),
    22: (
        "JobDisconnected",
        r"(?P<EventDescription>.*)\n +(?P<DisconnectReason>.*)",
        r"Trying to reconnect to (?P<StartdName>\S+) (?P<StartdAddr>.*)",
    ),
    23: (
        "JobReconnected",
        r"(?P<EventDescription>.*) to (?P<StartdName>.*)",
        r"startd address: (?P<StartdAddr>.*)",
        r"starter address: (?P<StarterAddr>.*)",
    ),
    34: ("PreSkip", r"\n +(?P<SkipEventLogNotes>.*)"),
    24: ("JobReconnectFailed", _REASON, r"reconnect to (?P<StartdName>[^,]+)"),
    28: ("JobAdInformation",),
    35: ("ClusterSubmit", r"from host: (?P<SubmitHost>.*)"),
    36: ("ClusterRemove", r"Materialized (?P<NextProcId>\d+) jobs from (?P<NextRow>\d+)"),
    37: ("FactoryPaused", _REASON, r"PauseCode (?P<PauseCode>\d+)", r"HoldCode (?P<HoldCode>\d+)"),
    38: ("FactoryResumed", _REASON),
    40: ("FileTransfer", r"to host: (?P<Host>.*)"),
    46: ("DataflowJobSkipped",),
}
"""By event number: the start of its MyType, and patterns whose groups name attributes."""

_INTEGER = re.compile(
    "ReturnValue|TerminatedBySignal|Node|.*Size|MemoryUsage|NumberOfPIDs|.*Code|Next.*"
)
_TRANSFER_STAGES = ("Entered", "Started", "Finished")


def attributes(event: LoggedEvent) -> Mapping[str, object]:
    return event.fields or {
        "EventTypeNumber": event.code,
        "EventTime": moment_of(event).isoformat(),
        "Cluster": event.cluster,
        "Proc": event.proc,
        "Subproc": event.node,
        **dict(_fields(event)),
    }


def moment_of(event: LoggedEvent) -> datetime:
    """When an event happened. An old log's dates have no year, so they get this year."""
    stamp = event.stamp
    dated = f"{time.localtime().tm_year}-{stamp.replace('/', '-')}" if "/" in stamp else stamp
    return datetime.fromisoformat(dated)


def _fields(event: LoggedEvent) -> Iterator[tuple[str, object]]:
    """The attributes in an event's text; none for a kind of event that is not in `_KINDS`."""
    if event.code not in _KINDS:
        return
    kind, *patterns = _KINDS[event.code]
    yield "MyType", f"{kind}Event"
    for pattern in patterns:
        match = re.search(pattern, event.text, re.M)
        for name, text in match.groupdict().items() if match else ():
            if text is not None:
                yield name, _typed(name, text)
    yield from _derived_fields(kind, event.text)


def _typed(name: str, text: str) -> object:
    if name.endswith("Bytes"):
        return float(text)
    return int(text) if _INTEGER.fullmatch(name) else text


def _derived_fields(kind: str, text: str) -> Iterator[tuple[str, object]]:
    """The attributes that no single pattern can capture."""
    if kind.endswith(("Terminated", "Evicted")):
        yield "TerminatedNormally", "\n\t(1) Normal termination" in text
    if kind == "JobTerminated":
        yield from _resources(text)
    elif kind == "JobEvicted":
        yield "Checkpointed", "\n\t(1) Job was checkpointed" in text
        yield "TerminatedAndRequeued", ") Job terminated and was requeued" in text
    elif kind == "ClusterRemove":
        yield "Completion", 2 if "\tComplete" in text else int("\tPaused" in text)
    elif kind == "JobAdInformation":
        with suppress(ParseError):
            yield from (pair for ad in parse_ads(text.partition("\n")[2]) for pair in ad.items())
    elif kind == "FileTransfer" and (word := text.partition(" ")[0]) in _TRANSFER_STAGES:
        yield "Type", _TRANSFER_STAGES.index(word) + (4 if "output files" in text else 1)
    elif kind.endswith("Execute") and (lines := re.findall(r"^\t\w+ = .*", text, re.M)):
        with suppress(ParseError):
            yield "ExecuteProps", parse_ads("\n".join(lines))[0]


def _resources(text: str) -> Iterator[tuple[str, object]]:
    """The attributes in an event's table of resources.

    A cell may be blank, so each number belongs to the heading that it ends under.
    """
    heading = re.search(r"^\tPartitionable Resources *:(.*)", text, re.M)
    ends = [word.end() for word in re.finditer(r"\S+", heading[1])] if heading else []
    for name, cells in re.findall(r"^\t   (\w+)[^:\n]*:(.*)", text, re.M):
        columns = list(zip(ends, (f"{name}Usage", f"Request{name}", name), strict=False))
        for cell in re.finditer(r"(?<!\S)\d+(\.\d+)?(?!\S)", cells) if columns else ():
            _, attribute = min((abs(end - cell.end()), each) for end, each in columns)
            yield attribute, float(cell[0]) if cell[1] else int(cell[0])
