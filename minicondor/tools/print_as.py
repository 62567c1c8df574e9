"""The functions that a print format names after PRINTAS."""

import math
from collections.abc import Callable

from minicondor.classad import Ad, ListValue, Value
from minicondor.config.source import split_list
from minicondor.config.spelling import did_you_mean
from minicondor.errors import UserError
from minicondor.jobs.codes import format_id, id_of

from .job_fields import (
    ARGUMENT_ATTRIBUTES,
    ID_ATTRIBUTES,
    UNIVERSE_NAMES,
    arguments_of,
    description_of,
    megabytes_used,
    seconds_run,
    status_letter,
)
from .status_views import activity_letter, short_platform
from .table import date, duration

Function = Callable[[Value, Ad, float], str | None]
"""Makes a cell from the column's value, the whole ad and the time. None means no value."""

ATTRIBUTES = (
    *ID_ATTRIBUTES,
    *ARGUMENT_ATTRIBUTES,
    *("Owner", "Cmd", "JobDescription", "JobStatus", "JobBatchName", "DAGNodeName", "RemoteHost"),
    *("RemoteWallClockTime", "ShadowBday", "RemoteUserCpu", "CommittedTime", "TransferringInput"),
    *("MemoryUsage", "ImageSize", "State", "Activity", "Arch", "OpSysAndVer", "LastHeardFrom"),
)
"""What the functions read besides their column's value."""

_STATUSES = dict(
    enumerate(["Idle", "Running", "Removed", "Complet", "Held", "XFerOut", "Suspend"], 1)
)


def named(name: str) -> Function:
    if name not in _FUNCTIONS:
        raise UserError(f"PRINTAS has no function {name}.{did_you_mean(name, _FUNCTIONS)}")
    return _FUNCTIONS[name]


def _of_number(show: Callable[[float], str]) -> Function:
    def function(value: Value, ad: Ad, now: float) -> str | None:
        return show(value) if isinstance(value, int | float) and math.isfinite(value) else None

    return function


def _of_ad(show: Callable[[Ad], str]) -> Function:
    return lambda value, ad, now: show(ad) or None


def _of_list(show: Callable[[list[str]], str]) -> Function:
    def function(value: Value, ad: Ad, now: float) -> str | None:
        if isinstance(value, ListValue):
            return show(list(map(str, value.members)))
        return show(split_list(value)) if isinstance(value, str) else None

    return function


def _second_word(value: Value, ad: Ad, now: float) -> str | None:
    """The number in `$CondorVersion: 23.9.6 ... $`, or the name in `$CondorPlatform: ... $`."""
    return "".join(value.split()[1:2]) if isinstance(value, str) else None


def _time_since(value: Value, ad: Ad, now: float) -> str | None:
    return duration(max(0, now - value)).rjust(12) if isinstance(value, int | float) else None


def _clock(seconds: float) -> str:
    return duration(seconds).rjust(12)


def readable_size(size: float) -> str:
    power = next((power for power in range(4) if size <= 1024 ** (power + 1)), 4)
    return f"{size / 1024**power:.1f} {('B ', 'KB', 'MB', 'GB', 'TB')[power]}"


def _cpu_share(job: Ad) -> str:
    committed = job.number("CommittedTime")
    return f"{min(100, 100 * job.number('RemoteUserCpu') / committed):.1f}" if committed else ""


_FUNCTIONS: dict[str, Function] = {
    "ACTIVITY_CODE": _of_ad(lambda slot: slot.string("State")[:1] + activity_letter(slot)),
    "ACTIVITY_TIME": _time_since,
    "BATCH_NAME": _of_ad(lambda job: job.string("JobBatchName")),
    "CONDOR_PLATFORM": _second_word,
    "CONDOR_VERSION": _second_word,
    "CPU_TIME": lambda value, job, now: _clock(seconds_run(job, now)),
    "CPU_UTIL": _of_ad(_cpu_share),
    "DAG_OWNER": _of_ad(lambda job: job.string("DAGNodeName") or job.string("Owner")),
    "DATE": _of_number(date),
    "ELAPSED_TIME": _time_since,
    "JOB_COMMAND": _of_ad(lambda job: f"{job.string('Cmd')} {arguments_of(job)}"),
    "JOB_DESCRIPTION": _of_ad(description_of),
    "JOB_ID": _of_ad(lambda job: format_id(id_of(job))),
    "JOB_STATUS": _of_ad(status_letter),
    "JOB_STATUS_RAW": _of_number(lambda status: _STATUSES.get(int(status), "Unk")),
    "JOB_UNIVERSE": _of_number(lambda number: UNIVERSE_NAMES.get(int(number), "Unknown")),
    "LOAD_AVG": _of_number("{:.3f}".format),
    "MEMBER_COUNT": _of_list(lambda members: str(len(members))),
    "MEMORY_USAGE": _of_ad(lambda job: f"{megabytes_used(job):.1f}"),
    "OWNER": _of_ad(lambda job: job.string("Owner")),
    "PLATFORM": _of_ad(short_platform),
    "QDATE": _of_number(date),
    "READABLE_BYTES": _of_number(readable_size),
    "READABLE_KB": _of_number(lambda size: readable_size(size * 1024)),
    "READABLE_MB": _of_number(lambda size: readable_size(size * 1024**2)),
    "REMOTE_HOST": _of_ad(lambda job: job.string("RemoteHost")),
    "RUNTIME": _of_number(_clock),
    "STRINGS_FROM_LIST": _of_list(", ".join),
    "TIME": _of_number(_clock),
    "UNIQUE": _of_list(lambda members: ", ".join(sorted(set(members)))),
}
