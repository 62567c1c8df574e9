"""An event as it is read back from a job event log."""

from collections.abc import Mapping
from typing import NamedTuple


class LoggedEvent(NamedTuple):
    code: int
    """An EventCode, or the number of an event that only HTCondor writes."""
    cluster: int
    proc: int
    node: int
    """0, except in the events of one node of a gang."""
    stamp: str
    """Local time, as written: `2026-12-25 10:59:05`, or `12/25 10:59:05` in old logs."""
    text: str
    """The rest of the header line and the lines below it, without the dots."""
    fields: Mapping[str, object] | None = None
    """The attributes of an event that was written in XML. Its `text` is then only a summary."""
