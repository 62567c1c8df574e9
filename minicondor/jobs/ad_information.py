"""Event 028, which follows each event of a job that has `job_ad_information_attrs`."""

import re

from minicondor.classad import Ad, format_long, parse, unparse

from .codes import EventCode
from .event_fields import attributes
from .log_reader import LogReader

_NAMES: dict[int, str] = {
    **{code: code.name for code in EventCode},
    **{
        EventCode[name]: f"JOB_{name}"
        for name in (
            *("EVICTED", "TERMINATED", "ABORTED", "SUSPENDED", "UNSUSPENDED", "HELD", "RELEASED"),
            *("DISCONNECTED", "RECONNECTED"),
        )
    },
}
"""By number, HTCondor's name for an event, without its `ULOG_`."""


def information_lines(job: Ad, trigger: str) -> list[str]:
    """The lines of the event that follows the one whose text is `trigger`."""
    [event] = LogReader("an event").feed(trigger.encode("utf-8", "surrogateescape"))
    told = Ad()
    for name, value in attributes(event).items():
        if isinstance(value, Ad):
            told[name] = parse(unparse(value))
        elif isinstance(value, str | int | float):
            told[name] = value
    for name in re.findall(r"\w+", job.string("JobAdInformationAttrs")):
        if isinstance(value := job.eval(name), str | int | float):
            told[name] = value
    told.update(
        EventTypeNumber=int(EventCode.AD_INFORMATION),
        TriggerEventTypeNumber=event.code,
        TriggerEventTypeName=f"ULOG_{_NAMES[event.code]}",
    )
    return ["Job ad information event triggered.", *format_long(told).split("\n")[:-1]]
