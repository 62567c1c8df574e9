"""The text of the EVENT_LOG, which has every job's events, with dates that have no year."""

import re
from collections.abc import Sequence

from minicondor.classad import Ad

from .codes import EventCode
from .log_writer import Event

_DATE = re.compile(r"^(\d{3} \(\S+\)) \d{4}-(\d\d)-(\d\d) ", re.M)


def entry(event: Event, job: Ad, now: float, attributes: Sequence[str]) -> str:
    """An event and, if any of the job's attributes are wanted, the event 028 that gives them."""
    told = Ad({"JobAdInformationAttrs": " ".join(attributes), "UserLogUseXML": False}, job)
    text = event.text(told, now) if attributes else event.plain_text(told, now)
    return _DATE.sub(r"\1 \2/\3 ", text)


def header(now: float) -> str:
    """The first event of a new log. It is about no job."""
    facts = (
        f"Global JobLog: ctime={int(now)} id=minicondor.{int(now)} sequence=1 size=0 events=0 "
        "offset=0 event_off=0 max_rotation=0 creator_name=<>"
    )
    nobody = Ad({"ClusterId": -1, "ProcId": -1})
    return entry(Event(EventCode.GENERIC, [facts], node=-1), nobody, now, ())
